import numpy as np
import pytest
import xgboost
from scipy.sparse import csr_matrix

from aggrexp.models.trees import TreeScorer


@pytest.mark.parametrize("as_matrix", [np.asarray, csr_matrix])
@pytest.mark.parametrize("share", [0.2, 0.5])
def test_stored_trees_score_as_xgboost_does(tmp_path, as_matrix, share):
    random = np.random.default_rng(0)
    values = random.poisson(0.7, (600, 9)) / 7
    labels = values[:, 1] - values[:, 4] + random.random(600) < share
    X, columns = as_matrix(values), np.array([1, 2, 4, 8])
    booster = xgboost.XGBClassifier(n_estimators=40, n_jobs=1).fit(X[:, columns], labels)
    TreeScorer.of(booster.get_booster(), columns).save(tmp_path)
    scorer = TreeScorer.load(tmp_path)
    expected = booster.predict(X[:, columns], output_margin=True)
    assert scorer.score(X) == pytest.approx(expected, abs=1e-6)
    assert scorer.score(X[7:8]) == scorer.score(X)[7] and not len(scorer.score(X[:0]))
