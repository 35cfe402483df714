"""The model card of a registered version."""

from collections.abc import Iterator, Sequence
from typing import Any

from aggrexp.blocks.kinds import EncoderBlock
from aggrexp.checks.built_in import check_behaviour
from aggrexp.checks.own import OwnResult
from aggrexp.checks.scope import FLOOR_HEADS, overruled_heads
from aggrexp.corpus.corpus import Corpus
from aggrexp.corpus.load import SAMPLE_NOTE
from aggrexp.encoders.catalogue import short_name
from aggrexp.models.detector import Detector
from aggrexp.models.policy import precision_holds_for
from aggrexp.models.safeguards import PLAIN_INSULT, PLAIN_THREAT
from aggrexp.models.speed import batch_ms, single_ms
from aggrexp.report.publish import plain_markdown
from aggrexp.text.language import ENGLISH, language_name
from aggrexp.text.passages import LONGEST_WITHOUT_PASSAGES

_RATES = {
    "f1": "F1",
    "f1_macro": "Macro F1",
    "precision": "Precision",
    "recall": "Recall",
    "roc_auc": "ROC AUC",
}


def model_card(
    detector: Detector,
    corpus: Corpus,
    chosen: str,
    test: dict[str, float],
    some_rows: Any,
    own_checks: OwnResult | None = None,
) -> str:
    scores = [
        (title, f"{test[name]:.3f}", f"{test[f'{name}_low']:.3f} to {test[f'{name}_high']:.3f}")
        for name, title in _RATES.items()
    ]
    lines = [
        f"## {chosen}",
        "",
        *_task_lines(detector),
        f"- Members: {'; '.join(member.name for member in detector.recipe.members)}.",
        f"- Corpus: `{corpus.name}`, digest `{corpus.digest}`, {len(corpus):,} rows of which "
        f"{corpus.labels.sum():,} are aggressive.",
        f"- {training_sentences(corpus, detector.reader.language if detector.reader else None)}",
        f"- A comment is aggressive from a probability of {detector.decision.threshold:.3f}.",
        f"- Speed where it was trained: {_ms(batch_ms(detector.predict, some_rows[:300]))} a "
        f"comment in batches, {_ms(single_ms(detector.predict, some_rows))} for one alone.",
        f"- Calibration error, held out: {test['calibration_error']:.3f}.",
        *([f"- {SAMPLE_NOTE}"] if corpus.source == "sample" else []),
        *_table(("Held out", "Score", "95% interval"), scores),
        *_safeguard_lines(detector),
        *_check_lines(detector, own_checks),
    ]
    return "\n".join(lines) + "\n"


def training_sentences(corpus: Corpus, language: str | None) -> str:
    """`language` is the one that the model reads, and None for a feature table."""
    sentences = ["Fitted on the development rows, and never on the held-out ones."]
    if corpus.picked:
        sentences.append("It also learnt from comments that were picked for labelling.")
    if language == ENGLISH:
        sentences.append(
            "Model-written teaching sentences trained it too, unless `finals.teaching` was off."
        )
    return " ".join(sentences)


def _ms(milliseconds: float) -> str:
    return f"{milliseconds:,.0f} ms" if milliseconds >= 10 else f"{milliseconds:.2g} ms"


def _task_lines(detector: Detector) -> Iterator[str]:
    if task := detector.task:
        yield f"- Task: {plain_markdown(str(task))}."
        for name, target in task.targets.items():
            yield f"- Asked for: `finals.{name}={target:g}`."
        if "precision" in task.targets and detector.out_of_fold:
            base_rate = detector.out_of_fold.labels.mean()
            yield f"- {precision_holds_for(task.targets['precision'], base_rate)}"


def _safeguard_lines(detector: Detector) -> Iterator[str]:
    if not (detector.reader and detector.safeguards):
        return
    yield from ("", "### Safeguards", "")
    yield f"- Trained on {' and '.join(map(language_name, detector.languages))}."
    if detector.reader.language != ENGLISH:
        yield "- The steps for English, such as undoing disguises, are left out."
    yield (
        f"- A comment of over {LONGEST_WITHOUT_PASSAGES} characters is also scored passage by "
        "passage, and gets its worst score."
    )
    if (detector.screen or detector.general) and detector.out_of_fold:
        has_encoder = any(isinstance(block, EncoderBlock) for block in detector.blocks)
        yield (
            f"- In cross-validation, {'the encoders' if has_encoder else 'the members'} examined "
            f"{detector.out_of_fold.examined.mean():.0%} of the comments. A cheap first stage "
            "settles any others."
        )
    yield from _floor_lines(detector)


def _floor_lines(detector: Detector) -> Iterator[str]:
    assert detector.safeguards
    general, floors = detector.safeguards.general, detector.safeguards.floors
    if general is None:
        yield "- It has no general detector, so abuse unlike that of its corpus may pass."
        return
    name = f"`{short_name(general)}`"
    if floors:
        names = FLOOR_HEADS | {PLAIN_THREAT: "veiled threats", PLAIN_INSULT: "mild insults"}
        found = ", ".join(names[head] for head in floors)
        yield f"- Floors that stand, so that what {name} is sure of scores high: {found}."
    if overruled := overruled_heads(detector):
        found = ", ".join(FLOOR_HEADS[head] for head in overruled)
        yield f"- Floors that the labels overruled, as they call much of it calm: {found}."


def _check_lines(detector: Detector, own_checks: OwnResult | None) -> Iterator[str]:
    behaviour = check_behaviour(detector)
    yield from ("", "### Behaviour checks", "", behaviour["summary"])
    if behaviour["checks"]:
        yield (
            "Their sentences are model-written and never trained on. They are few, so they can "
            "show a fault but cannot rule one out."
        )
        rows = [
            (check["name"], f"{check['wrong']} of {check['sentences']}", check["outcome"])
            for check in behaviour["checks"]
        ]
        yield from _table(("Check", "Wrong", "Outcome"), rows)
    if behaviour["failures"]:
        yield from ("", *(f"- {plain_markdown(failure)}" for failure in behaviour["failures"]))
    if own_checks:
        yield from ("", own_checks["summary"])


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """As preformatted text, since MLflow's UI leaves no space between a table's columns."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    yield from ("", "```")
    for row in (header, *rows):
        yield "    ".join(map(str.ljust, row, widths, strict=True)).rstrip()
    yield "```"
