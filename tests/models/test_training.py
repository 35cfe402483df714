import numpy as np
import pytest
from scipy import sparse

from aggrexp.config import load_settings
from aggrexp.models.training import Training


@pytest.mark.parametrize("rare", [True, False])
@pytest.mark.parametrize(("few", "many"), [(3, 40), (1600, 5000)])
def test_smote_fills_up_the_rare_class_from_its_own_rows(rare, few, many):
    labels = np.r_[np.full(many, not rare), np.full(few, rare)]
    values = np.random.default_rng(0).random((len(labels), 2)) + 10 * labels[:, None]
    X, balanced, _ = Training(sparse.csr_matrix(values), labels, "smote", load_settings()).balanced
    assert balanced.mean() == pytest.approx(0.5, abs=0.001)
    assert ((X.toarray() >= 10) == balanced[:, None]).all()
