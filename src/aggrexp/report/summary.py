"""The findings in plain sentences, for the terminal, the run's description and the report."""

from collections.abc import Iterator

from aggrexp.corpus.leaks import Leak
from aggrexp.corpus.split import describe_sizes
from aggrexp.report import verdict
from aggrexp.report.findings import Findings
from aggrexp.search.analysis import clearly_beats
from aggrexp.search.candidate import OUT_OF_TIME
from aggrexp.search.glossary import composition


def summarize(findings: Findings, leak: Leak | None = None) -> list[str]:
    """With `leak`, the first sentence quotes its term, so it must stay out of the store."""
    sentences = [sentence for part in verdict_parts(findings, leak).values() for sentence in part]
    if sizes := findings.corpus.get("split"):  # The findings of format 1 lack them.
        sentences.append(describe_sizes(sizes))
    return [*sentences, *subset_sentences(findings), *skipping_sentences(findings)]


def verdict_parts(findings: Findings, leak: Leak | None = None) -> dict[str, list[str]]:
    """The sentences that open the report, under their headings."""
    leak_sentence = leak.sentence if leak else findings.corpus.get("leak")
    parts = {
        "Take care": [leak_sentence] if leak_sentence else [],
        "What won": list(verdict.winner_sentences(findings)),
        "How good it is": list(verdict.score_sentences(findings)),
        "How it behaves": [
            *verdict.behaviour_sentences(findings),
            *verdict.serving_sentences(findings),
        ],
        "More labels": [findings.learning["sentence"]] if findings.learning else [],
        "Warnings": findings.warnings,
    }
    return {heading: sentences for heading, sentences in parts.items() if sentences}


def train_command(findings: Findings) -> str:
    return f"aggrexp train --run {findings.winner['run_id']}"


def subset_sentences(findings: Findings) -> Iterator[str]:
    if smallest := findings.useful_subset:
        yield (
            f"The smallest subset that is as good as the best subset, within noise, is "
            f"“{smallest['name']}” (F1 {smallest['f1']:.3f}): {composition(smallest)}."
        )
    elif len(subsets := findings.candidates("subsets")):
        best = subsets.iloc[0].to_dict()
        if not clearly_beats(best, findings.flag_all_f1, findings.folds):
            yield (
                "No subset of the features is clearly better than flagging every comment: the "
                f"best has a cross-validated F1 of {best['f1']:.3f}, against "
                f"{findings.flag_all_f1:.3f}."
            )


def preprocessing_sentences(findings: Findings) -> Iterator[str]:
    """Tuning can change which is best, so both are named."""
    runs = findings.candidates("preprocessings")
    is_tuned = runs["variant"] == "tuned"
    openings = {
        "With each classifier's default settings, the best run is": runs[~is_tuned],
        "A few of the best were then tuned, and of those the best is": runs[is_tuned],
    }
    for opening, of_kind in openings.items():
        if len(of_kind):
            best = of_kind.iloc[0].to_dict()
            yield f"{opening} “{best['name']}” (F1 {best['f1']:.3f}): {composition(best)}."


def skipping_sentences(findings: Findings) -> Iterator[str]:
    if findings.skipped.empty:
        return
    late = findings.skipped["reason"] == OUT_OF_TIME
    if late.any():
        counts = findings.skipped[late].groupby("study").size()
        studies = ", ".join(f"{count:,} in {study}" for study, count in counts.items())
        yield f"The time budget left out {late.sum():,} candidates ({studies})."
    if not late.all():
        yield (
            f"The guided search skipped {(~late).sum()} candidates, which saved an estimated "
            f"{findings.totals['saved_energy_wh']:.2g} Wh and {findings.totals['saved_co2_g']:.2g} "
            "g of CO₂."
        )
