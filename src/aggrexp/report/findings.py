"""What a `select` found, as stored with its parent run. It holds no comment text."""

import io
import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit

from aggrexp.checks.built_in import Behaviour, check_behaviour
from aggrexp.corpus.corpus import Corpus
from aggrexp.corpus.leaks import Leak
from aggrexp.corpus.task import DetectionTask
from aggrexp.errors import AggrexpError
from aggrexp.features.density import Density
from aggrexp.models.detector import Detector
from aggrexp.report.condensing import held_out_curves, histograms, worst_mistakes
from aggrexp.search import analysis
from aggrexp.search.candidate import FAVOURITE, Candidate, finished
from aggrexp.search.choice import within_noise
from aggrexp.search.data import WHOLE, Data
from aggrexp.search.learning import LearningCurve
from aggrexp.search.metrics import f1_score
from aggrexp.tracking.runs import corpus_facts

FORMAT = 2
_TABLES = ("leaderboard", "trials", "skipped", "densities", "classifiers", "scores")
_TOP_FEATURES = 12


@dataclass(frozen=True)
class Findings:
    run_id: str
    corpus: dict[str, Any]
    folds: int
    winner: dict[str, Any]
    baseline: dict[str, Any] | None
    smallest_subset: dict[str, Any] | None
    """The smallest within one standard error of the best subset."""
    test: dict[str, float]
    curves: dict[str, Any]
    """The winner's precision-recall curve, confusion counts and calibration, held out."""
    mistakes: list[dict[str, Any]]
    """The winner's most confident errors out of fold, by row number."""
    rankings: dict[str, list[str]]
    distributions: dict[str, dict[str, list[float]]]
    """For each top feature, the edges of its bins and each class's counts."""
    totals: dict[str, float]
    warnings: list[str]
    leaderboard: pd.DataFrame
    trials: pd.DataFrame
    skipped: pd.DataFrame
    densities: pd.DataFrame
    classifiers: pd.DataFrame

    # Findings of format 1 lack all that follows.
    scores: pd.DataFrame
    """The winner's out-of-fold `log_odds`, by `position` in the corpus."""
    serving: dict[str, Any] | None = None
    """Whether the winner has a `cascade`, and its `floors`. None for a feature table."""
    promised_precision: float | None = None
    behaviour: Behaviour | None = None
    learning: dict[str, Any] | None = None
    """The fields of a `LearningCurve`."""

    @property
    def flag_all_f1(self) -> float:
        """What flagging every development row would score."""
        if "flag_all_f1" in self.corpus:
            return float(self.corpus["flag_all_f1"])
        # Earlier findings lack it. This is exact unless the split left rows out.
        counts = self.curves["confusion"]
        aggressive = self.corpus["aggressive"] - counts["tp"] - counts["fn"]
        return analysis.flag_all_f1(aggressive / (self.corpus["rows"] - self.corpus["held_out"]))

    @property
    def useful_subset(self) -> dict[str, Any] | None:
        """The smallest subset within noise, unless flagging everything does about as well."""
        smallest = self.smallest_subset
        if smallest and analysis.clearly_beats(smallest, self.flag_all_f1, self.folds):
            return smallest
        return None

    def candidates(self, study: str) -> pd.DataFrame:
        """That study's part of the leaderboard, best first."""
        return self.leaderboard[self.leaderboard["study"] == study]

    def places(self) -> pd.DataFrame:
        """Each feature's place in each ranking, from 1."""
        orders = self.rankings.items()
        return pd.DataFrame({name: pd.Series(range(1, len(o) + 1), o) for name, o in orders})

    def files(self) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        tables = {name: values.pop(name) for name in _TABLES}
        tables = {name: table for name, table in tables.items() if len(table)}
        manifest = {"format": FORMAT, "tables": list(tables)} | values
        return {"findings.json": json.dumps(manifest)} | {f"{n}.csv": t for n, t in tables.items()}

    @classmethod
    def from_files(cls, read: Callable[[str], bytes]) -> Self:
        values = json.loads(read("findings.json"))
        stored_format = values.pop("format")
        if stored_format > FORMAT:
            raise AggrexpError(
                f"The run {values['run_id']} was made by a newer aggrexp. "
                "Upgrade, or open the report.html among its artifacts."
            )
        tables = dict.fromkeys(_TABLES, pd.DataFrame())
        for name in values.pop("tables"):
            tables[name] = pd.read_csv(io.BytesIO(read(f"{name}.csv")), dtype={"run_id": str})
        return cls(**values, **(_read_format_1(tables) if stored_format == 1 else tables))


def _read_format_1(tables: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """There, only a run's name marked it as tuned, and trials did not name their classifier."""
    board, trials = tables["leaderboard"], tables["trials"]
    board = board.assign(variant=np.where(board["name"].str.endswith("(tuned)"), "tuned", ""))
    if len(trials):
        trials = trials.merge(board[["name", "classifier"]], on="name")
    return tables | {"leaderboard": board, "trials": trials}


def collect_findings(
    *,
    run_id: str,
    run_ids: Mapping[str, str],
    corpus: Corpus,
    data: Data,
    candidates: list[Candidate],
    densities: Mapping[str, Density],
    features: pd.DataFrame | None,
    winner: Candidate,
    detector: Detector,
    test: dict[str, float],
    test_log_odds: np.ndarray,
    warnings: list[str],
    leak: Leak | None = None,
    learning: LearningCurve | None = None,
) -> Findings:
    def brief(result: Candidate) -> dict[str, Any]:
        return (
            {"run_id": run_ids[result.name], "name": result.name} | result.params | result.metrics
        )

    assert detector.out_of_fold
    served, threshold = detector.out_of_fold, detector.decision.threshold
    settings, dev, held_out = data.settings, data.split.dev, data.split.test
    results, subsets = finished(candidates), finished(candidates, "subsets")
    as_good = within_noise(subsets, settings.folds) if subsets else []
    flag_all = analysis.flag_all_f1(float(corpus.labels[dev].mean()))
    as_good = [r for r in as_good if analysis.clearly_beats(r.metrics, flag_all, settings.folds)]
    smallest = min(as_good, key=lambda result: result.metrics["n_features"], default=None)
    rankings = {name: list(per_fold[WHOLE]) for name, per_fold in data.rankings.items()}
    top = main_ranking(rankings)[:_TOP_FEATURES]
    # A stack's runtime is that of its members, which are counted already.
    fitted = (result for result in results if result.trials or result.study != "finals")
    spent = analysis.energy(sum(result.metrics["runtime_s"] for result in fitted), settings.energy)
    saved = analysis.energy(analysis.seconds_saved(candidates), settings.energy)
    skipped = sorted((each.study, each.name, each.skipped) for each in candidates if each.skipped)
    leaderboard = analysis.leaderboard(candidates)
    return Findings(
        run_id=run_id,
        corpus=corpus_facts(corpus)
        | {
            "digest": corpus.digest,
            "copies": len(corpus) - len(np.unique(corpus.keys)),
            "development": len(dev),
            "held_out": len(held_out),
            "flag_all_f1": flag_all,
            "split": data.split.sizes,
            "leak": leak.stored_sentence if leak else None,
            "notes": list(corpus.notes),
            "demonstration": corpus.source == "sample",
        },
        folds=settings.folds,
        winner=brief(winner)
        | {"threshold": threshold}
        | {"served_f1": f1_score(served.labels, expit(served.log_odds) >= threshold)}
        | {"favoured": winner.variant == FAVOURITE}
        | {"examined": float(served.examined.mean())},
        baseline=next((brief(result) for result in results if result.variant == "baseline"), None),
        smallest_subset=brief(smallest) if smallest else None,
        test=test,
        curves=held_out_curves(corpus.labels[held_out], test_log_odds, threshold),
        mistakes=worst_mistakes(corpus, dev, served.log_odds, threshold),
        rankings=rankings,
        distributions={} if features is None else histograms(features, corpus.labels, dev, top),
        totals={"runs": len(run_ids), "skipped": len(skipped)}
        | spent
        | {f"saved_{name}": value for name, value in saved.items()},
        warnings=warnings,
        leaderboard=leaderboard.assign(run_id=leaderboard["name"].map(run_ids)),
        trials=pd.DataFrame(
            {"name": result.name, "study": result.study, "classifier": result.recipe.classifier}
            | {"trial": number}
            | trial
            for result in results
            for number, trial in enumerate(result.trials)
        ),
        skipped=pd.DataFrame(skipped, columns=["study", "name", "reason"]),
        densities=analysis.densities_table(densities),
        classifiers=analysis.classifiers_table(candidates),
        scores=pd.DataFrame({"position": dev, "log_odds": served.log_odds.round(3)}),
        serving=_serving(detector),
        promised_precision=settings.finals.precision,
        behaviour=check_behaviour(replace(detector, task=DetectionTask.of(corpus, settings))),
        learning=asdict(learning) if learning else None,
    )


def main_ranking(rankings: Mapping[str, list[str]]) -> list[str]:
    """The combined one, or else the first."""
    return rankings.get("combined", next(iter(rankings.values()), []))


def _serving(detector: Detector) -> dict[str, Any] | None:
    if detector.safeguards is None:
        return None
    has_cascade = bool(detector.screen or detector.general)
    return {"cascade": has_cascade, "floors": list(detector.safeguards.floors)}
