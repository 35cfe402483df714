"""Writes the nodes of an onnxruntime graph, with matrix products in 8-bit integers."""

import math
from collections.abc import Callable
from itertools import count
from typing import Any

import numpy as np
from onnx import GraphProto, ModelProto, TensorProto, helper, numpy_helper
from scipy.linalg import hadamard

FUSED = "com.microsoft"
_LARGEST_WEIGHT = 64
"""Up to this, AVX2's 16-bit sums cannot overflow, so every processor gets the same integers."""
_MIXED_COLUMNS = 32
"""More would round a little better, and cost more than they save."""


class Nodes:
    """Each method adds nodes, and returns the name of their result."""

    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._names = (f"value{number}" for number in count())

    def op(self, kind: str, *inputs: Any, domain: str = "", **attributes: Any) -> str:
        (result,) = self._add(kind, inputs, 1, domain=domain, **attributes)
        return result

    def split(self, x: str, parts: int) -> list[str]:
        return self._add("Split", [x], parts, axis=-1)

    def for_each_sequence(self, body: Callable[..., str], *packed: str) -> str:
        """Run `body` on each sequence's part of these tokens, and lay the results end to end."""
        sequences = [self.op("SplitToSequence", each, "lengths", axis=1) for each in packed]
        outer, self._nodes = self._nodes, []
        inputs = [next(self._names) for _ in packed]
        result = body(*inputs)
        inner, self._nodes = self._graph(inputs, TensorProto.FLOAT, [result]), outer
        results = self.op("SequenceMap", *sequences, body=inner)
        return self.op("ConcatFromSequence", results, axis=1)

    def product(self, x: str, weight: np.ndarray, bias: np.ndarray) -> str:
        """`x @ weight.T + bias` in 8-bit integers.

        A few of BERT's columns are far larger than the rest, and would leave those no precision.
        A Hadamard rotation of both factors spreads them out and leaves the product as it is.
        Each token has its own scale, so that a comment's vector does not depend on its batch.
        """
        size = math.gcd(weight.shape[1], _MIXED_COLUMNS)
        rotation = (hadamard(size) / math.sqrt(size)).astype(np.float32)
        weight = (weight.reshape(-1, size) @ rotation).reshape(weight.shape)
        integers, weight_scales = rounded(weight, _LARGEST_WEIGHT)

        rotated = self.op("MatMul", self.op("Reshape", x, np.array([-1, size])), rotation)
        x = self.op("Reshape", rotated, self.op("Shape", x))
        largest = self.op("ReduceMax", self.op("Abs", x), axes=[-1])
        largest = self.op("Max", largest, np.float32(1e-12))
        step, zero = np.float32(1 / 127), np.uint8(128)
        x = self.op("QuantizeLinear", self.op("Div", x, largest), step, zero)
        factors = x, integers.T, step, weight_scales, zero
        product = self.op("MatMulIntegerToFloat", *factors, domain=FUSED)
        return self.op("Add", self.op("Mul", product, largest), bias)

    def finish(self, inputs: list[str], outputs: dict[str, str]) -> ModelProto:
        """The inputs are integers. `outputs` gives a name to each result."""
        for name, result in outputs.items():
            self._nodes.append(helper.make_node("Identity", [result], [name]))
        graph = self._graph(inputs, TensorProto.INT64, list(outputs))
        graph.initializer.extend(self._constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=9)

    def _add(self, kind: str, inputs: Any, outputs: int, **attributes: Any) -> list[str]:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        results = [next(self._names) for _ in range(outputs)]
        self._nodes.append(helper.make_node(kind, names, results, **attributes))
        return results

    def _constant(self, value: Any) -> str:
        name = next(self._names)
        self._constants.append(numpy_helper.from_array(np.asarray(value, order="C"), name))
        return name

    def _graph(self, inputs: list[str], input_type: int, outputs: list[str]) -> GraphProto:
        return helper.make_graph(
            self._nodes,
            next(self._names),
            [helper.make_tensor_value_info(name, input_type, None) for name in inputs],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
        )


def rounded(matrix: np.ndarray, largest: int) -> tuple[np.ndarray, np.ndarray]:
    """Integers of at most `largest`, and the scale of each row."""
    scales = np.maximum(np.abs(matrix).max(axis=1), 1e-12) / largest
    return np.round(matrix / scales[:, None]).astype(np.int8), scales.astype(np.float32)
