import numpy as np
import pytest
from scipy import sparse

from aggrexp.config import load_settings
from aggrexp.models.training import Training, sample_classes


@pytest.mark.parametrize("rare", [True, False])
@pytest.mark.parametrize(("few", "many"), [(3, 40), (1600, 5000)])
def test_smote_fills_up_the_rare_class_from_its_own_rows(rare, few, many):
    labels = np.r_[np.full(many, not rare), np.full(few, rare)]
    values = np.random.default_rng(0).random((len(labels), 2)) + 10 * labels[:, None]
    X, balanced, _ = Training(sparse.csr_matrix(values), labels, "smote", load_settings()).balanced
    assert balanced.mean() == pytest.approx(0.5, abs=0.001)
    assert ((X.toarray() >= 10) == balanced[:, None]).all()


def test_a_sample_of_the_classes_keeps_the_rare_one_and_the_weight_of_both():
    labels = np.arange(1000) % 20 == 0
    kept, stands_for = sample_classes(labels, 100, seed=0)
    assert np.bincount(labels[kept]).tolist() == [100, 50]
    assert np.bincount(labels[kept], stands_for) == pytest.approx([950, 50])
