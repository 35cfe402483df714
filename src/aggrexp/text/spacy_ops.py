"""Faster matrix products for spaCy's networks."""

from typing import Any

import numpy as np
from spacy.language import Language
from thinc.api import Model, NumpyOps


class _DoubleOps(NumpyOps):
    """Multiplies with NumPy's BLAS, which knows more processors than spaCy's own.

    Its order of summing depends on the batch. Double precision keeps that out of the result.
    """

    def gemm(
        self, x: Any, y: Any, out: Any = None, trans1: bool = False, trans2: bool = False
    ) -> Any:
        left, right = x.astype(np.float64), y.astype(np.float64)
        product = (left.T if trans1 else left) @ (right.T if trans2 else right)
        if out is None:
            return product.astype(np.float32)
        out[...] = product
        return out


def speed_up(nlp: Language) -> Language:
    ops = _DoubleOps()
    for _, component in nlp.pipeline:
        if isinstance(network := getattr(component, "model", None), Model):
            for layer in network.walk():
                if layer.name == "maxout" and type(layer.ops) is NumpyOps:
                    layer.ops = ops
    return nlp
