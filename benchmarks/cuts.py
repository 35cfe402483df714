"""Whether the two studies would choose better if they tuned each candidate's cut.

Each rule chooses a candidate on four folds. Its choice is scored on the fifth with a tuned cut, as
a finalist would be. No held-out row is scored.
"""

from collections.abc import Iterator

import numpy as np

from aggrexp.blocks.kinds import FeatureBlock, PreprocessingBlock
from aggrexp.config import load_settings
from aggrexp.features.preprocessing import PREPROCESSINGS
from aggrexp.features.table import FEATURE_NAMES
from aggrexp.models.classifiers import CLASSIFIERS
from aggrexp.models.recipe import Member
from aggrexp.search.candidate import Candidate, finished
from aggrexp.search.crossval import Validator
from aggrexp.search.decision import cross_fitted
from aggrexp.search.metrics import f1_score
from aggrexp.search.preprocessings import study_blocks
from aggrexp.search.rankings import rank_features
from aggrexp.search.subset_folds import FastFits
from aggrexp.search.subsets import study_subsets
from aggrexp.search.workspace import Workspace, open_workspace
from benchmarks.common import corpus, show
from benchmarks.guided import FAST

SEEDS = {"fox": 3, "impermium": 2, "formspring": 2, "natural": 1}


def main() -> None:
    for name, count in SEEDS.items():
        for seed in range(count):
            with open_workspace(corpus(name), load_settings(None, {"seed": seed})) as work:
                rows = [compare(work, study) for study in (subsets, preprocessings)]
            show([{"corpus": name, "seed": seed} | row for row in rows])


def compare(work: Workspace, study) -> dict[str, object]:
    labels, folds = work.data.labels, work.data.split.folds
    own, tuned = [], []
    for scores in study(work):
        margins = cross_fitted(scores[:, None], work.data)
        own.append([f1_score(labels[valid], scores[valid] > 0) for _, valid in folds])
        tuned.append([f1_score(labels[valid], margins[valid] > 0) for _, valid in folds])
    return {
        "study": study.__name__,
        "chosen at its own cut": f1_of_choice(np.array(own), np.array(tuned)),
        "at a tuned cut": f1_of_choice(np.array(tuned), np.array(tuned)),
    }


def f1_of_choice(chosen_by: np.ndarray, scored_by: np.ndarray) -> float:
    """Both have a row for each candidate, and a column for each fold."""
    folds = range(chosen_by.shape[1])
    choices = [np.delete(chosen_by, fold, axis=1).mean(axis=1).argmax() for fold in folds]
    return scored_by[choices, folds].mean()


def subsets(work: Workspace) -> Iterator[np.ndarray]:
    """The out-of-fold scores of each candidate of the combined ranking."""
    data = work.read([FeatureBlock(features=FEATURE_NAMES)])
    data, sizes = rank_features(work.runner, data, ["combined"])
    for candidate in finished(study_subsets(work.runner, data, sizes)):
        fits, scores = FastFits(data, candidate.member), np.full(len(data.labels), np.nan)
        for fold, (_, valid) in enumerate(data.split.folds):
            scores[valid] = fits.scores(candidate.member, fold)
        yield scores


def preprocessings(work: Workspace) -> Iterator[np.ndarray]:
    """The same for the whole grid of the fast classifiers."""
    data = work.read(study_blocks(work.data.settings.preprocessings))
    for name in PREPROCESSINGS:
        blocks = (PreprocessingBlock(name=name),)
        members = [
            Member(blocks=blocks, classifier=c, params=CLASSIFIERS[c].defaults, balance="smote")
            for c in FAST
        ]
        planned = [Candidate.of("preprocessings", member) for member in members]
        yield from (each.scores for each in Validator(data, thin=True).score(planned))
