from collections import Counter

import numpy as np
import pytest
from support import NGRAMS_ONLY, comments

from aggrexp import load_corpus
from aggrexp.config import load_settings
from aggrexp.search.crossval import FoldFitter, Validator
from aggrexp.search.finalists import NGRAMS, finalist
from aggrexp.search.finals import study_finals
from aggrexp.search.metrics import rarer_class_size
from aggrexp.search.workspace import open_workspace

PLANNED = finalist(NGRAMS, space={"C": (0.1, 30.0)}, max_trials=4)


@pytest.fixture(scope="module")
def work():
    with open_workspace(load_corpus(comments()), load_settings(None, NGRAMS_ONLY)) as opened:
        yield opened


def test_the_first_folds_are_as_few_as_hold_the_rare_rows(work):
    data = work.data
    of_first = rarer_class_size(data.labels[data.rows(0)[1]])
    assert [len(data.first_folds(rows)) for rows in (1, of_first, of_first + 1, 999)] == [
        1,
        1,
        2,
        3,
    ]


@pytest.mark.parametrize(("rare_rows", "fits"), [(1, [4, 1, 1]), (999, [4, 4, 4])])
def test_the_best_trial_has_every_folds_scores_however_few_chose_it(
    work, monkeypatch, rare_rows, fits
):
    data, fit, of_folds = work.read(NGRAMS.blocks), FoldFitter.fit, Counter()

    def counted(fitter, member):
        of_folds[fitter._fold] += 1
        return fit(fitter, member)

    monkeypatch.setattr("aggrexp.search.finals._RARE_ROWS_TO_TUNE", rare_rows)
    monkeypatch.setattr(FoldFitter, "fit", counted)
    (tuned,) = study_finals(work.runner, data, [PLANNED])
    assert list(of_folds.values()) == fits and len(tuned.trials) == 4

    (afresh,) = Validator(data).score([PLANNED.with_member(tuned.member)])
    assert np.array_equal(tuned.scores[data.split.dev], afresh.scores[data.split.dev])
