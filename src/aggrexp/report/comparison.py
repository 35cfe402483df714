"""What several selections have in common, the thesis's “common thread”; or some candidates."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from aggrexp.corpus.load import SAMPLE_NOTE
from aggrexp.report.findings import Findings, main_ranking
from aggrexp.search.analysis import clearly_beats, standard_error


@dataclass(frozen=True)
class Standing:
    """A feature in one selection."""

    place: int | None
    higher_in: str | None
    """The class with the higher mean. Only a top feature has one."""


def labelled(selections: Sequence[Findings]) -> dict[str, Findings]:
    """By the corpus's name, with the start of the run's id where that name repeats."""
    uses = Counter(findings.corpus["name"] for findings in selections)
    by_label = {}
    for findings in selections:
        name = findings.corpus["name"]
        by_label[name if uses[name] == 1 else f"{name} ({findings.run_id[:8]})"] = findings
    return by_label


def top_features(selections: Sequence[Findings]) -> dict[str, dict[str, Standing]]:
    """Each feature that is at the top anywhere, by selection. The most widely shared come first."""
    ranked = {label: f for label, f in labelled(selections).items() if f.distributions}
    if len(ranked) < 2:
        return {}
    counts = Counter(name for findings in ranked.values() for name in findings.distributions)
    table = {name: {label: _standing(f, name) for label, f in ranked.items()} for name in counts}

    def order(name: str) -> tuple[int, float]:
        return -counts[name], sum(standing.place or np.inf for standing in table[name].values())

    return {name: table[name] for name in sorted(table, key=order)}


def shared_features(selections: Sequence[Findings]) -> list[str]:
    """The features that are at the top in every selection that ranked them."""
    features = top_features(selections).items()
    return [name for name, row in features if all(s.higher_in for s in row.values())]


def summarize(selections: Sequence[Findings]) -> list[str]:
    lines = [
        f"On {label} the winner is “{f.winner['name']}”, with a held-out F1 of {f.test['f1']:.3f} "
        f"(95% interval {f.test['f1_low']:.3f} to {f.test['f1_high']:.3f})."
        for label, f in labelled(selections).items()
    ]
    if len({findings.corpus["digest"] for findings in selections}) > 1:
        lines.append("F1 depends on a corpus's balance, so it does not compare across corpora.")
    if any(findings.corpus["demonstration"] for findings in selections):
        lines.append(SAMPLE_NOTE)
    ranked = [label for label, f in labelled(selections).items() if f.distributions]
    if len(ranked) < 2:
        return [*lines, "Comparing features needs the subset study in at least two selections."]
    shared, names = shared_features(selections), f"{', '.join(ranked[:-1])} and {ranked[-1]}"
    if not shared:
        return [*lines, f"No feature is among the best of all of {names}."]
    top = max(len(findings.distributions) for findings in selections)
    return [*lines, f"Of their {top} best features, {names} share: {', '.join(shared)}."]


def summarize_candidates(findings: Findings, runs: pd.DataFrame) -> list[str]:
    """`runs` are some rows of that search's leaderboard, best first."""
    lines = [f"“{run.name}” has a cross-validated F1 of {run.f1:.3f}." for run in runs.itertuples()]
    if len(runs) > 1:
        best, second = runs.head(2).to_dict("records")
        size = "more than" if clearly_beats(best, second["f1"], findings.folds) else "within"
        error = standard_error(best, findings.folds)
        lines.append(f"The lead of “{best['name']}” is {size} the folds' noise ({error:.3f}).")
    return [*lines, "These belong to one search. For its whole report, give --run once."]


def _standing(findings: Findings, feature: str) -> Standing:
    order = main_ranking(findings.rankings)
    place = order.index(feature) + 1 if feature in order else None
    histograms = findings.distributions.get(feature)
    if not histograms:
        return Standing(place, None)
    bins = np.arange(len(histograms["calm"]))
    mean_bin = {side: np.average(bins, weights=histograms[side]) for side in ("calm", "aggressive")}
    return Standing(place, "aggressive" if mean_bin["aggressive"] > mean_bin["calm"] else "calm")
