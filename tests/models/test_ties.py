"""Another processor is imitated by changing the last digit of every value."""

import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import normalize

from aggrexp.config import load_settings
from aggrexp.models.classifiers import CLASSIFIERS
from aggrexp.models.training import Training
from aggrexp.search.rankings import RANKINGS, ScaledRows

LABELS = np.arange(300) % 5 == 0


def short_comments(processor):
    """Three words of a thousand each, so that most share none."""
    words = np.random.default_rng(0).random((300, 1000)).argsort()[:, :3]
    rows = np.zeros((300, 1000))
    np.put_along_axis(rows, words, [1, 2, 3], axis=1)
    noise = 1 + 1e-7 * np.random.default_rng(processor).normal(size=rows.shape)
    return sparse.csr_matrix(normalize(rows) * noise, dtype=np.float32)


def knn(X, labels):
    return CLASSIFIERS["knn"].fit(Training(X, labels, "none", load_settings()), {"n_neighbors": 5})


def test_smote_makes_the_same_rows_on_any_processor():
    one, other = (
        Training(short_comments(processor), LABELS, "smote", load_settings()).balanced[0]
        for processor in (1, 2)
    )
    assert abs(one - other).max() < 1e-5


def test_knn_scores_alike_on_any_processor_and_in_any_row_order():
    one, other = short_comments(1), short_comments(2)
    by_label = np.argsort(LABELS[:200], kind="stable")
    expected = knn(one[:200], LABELS[:200]).score(one[200:])
    assert knn(other[by_label], LABELS[by_label]).score(other[200:]) == pytest.approx(expected)


def test_knn_votes_as_scikit_learn_does_where_nothing_ties(tmp_path):
    X = 10 * np.random.default_rng(0).random((300, 4))
    theirs = KNeighborsClassifier(5).fit(X[:200], LABELS[:200]).predict_proba(X[200:])[:, 1]
    ours = knn(X[:200], LABELS[:200])
    ours.save(tmp_path)
    assert expit(type(ours).load(tmp_path).score(X[200:])) == pytest.approx(theirs, abs=0.0051)


@pytest.mark.parametrize("ranking", RANKINGS)
def test_twin_features_rank_alike_on_any_processor(ranking):
    values = np.random.default_rng(0).random((300, 5)) + 0.1 * np.outer(LABELS, range(5))
    orders = set()
    for processor in range(4):
        noise = 1 + 1e-14 * np.random.default_rng(processor).normal(size=5)
        orders.add(tuple(ScaledRows(np.hstack([values, values * noise]), LABELS, 0).order(ranking)))
    assert len(orders) == 1
