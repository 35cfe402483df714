"""Builds a quantised onnxruntime graph from a BERT-type checkpoint, without PyTorch.

Sequences of any lengths lie end to end in one pass, with no padding, as `packed` lays them out.
Attention runs on each one apart, so its neighbours cannot move its result.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
from onnx import ModelProto, TensorProto

from aggrexp.encoders.checkpoint import Checkpoint
from aggrexp.encoders.nodes import FUSED, Nodes, rounded

_INPUTS = ["ids", "places", "lengths"]
_CONDENSED = 3
"""Tokens: the first, one for all the words, and the last."""


def build_vector_graph(checkpoint: Checkpoint, layers: Sequence[int], window: int) -> ModelProto:
    """To each sequence's `vector`: the means of its tokens after these layers, side by side."""
    bert = _Bert(checkpoint)
    states = bert.lower_layers(max(layers), window)
    joined = bert.op("Concat", *(states[layer] for layer in layers), axis=2)
    means = bert.for_each_sequence(partial(bert.op, "ReduceMean", axes=[1]), joined)
    return bert.finish(_INPUTS, {"vector": bert.op("Squeeze", means, np.array([0]))})


def build_detector_graph(checkpoint: Checkpoint, layer: int, window: int) -> ModelProto:
    """To each sequence's `logits`, and its `vector`: a mean of its tokens after `layer`.

    That mean is weighted by the attention of the first token, which the classifier reads. It then
    stands for all the words in the remaining layers. For toxic-bert this saves a fifth of the work,
    and the logits correlate 0.99 with the exact ones.
    """
    bert = _Bert(checkpoint)
    states = bert.condensing_layer(bert.lower_layers(layer - 1, window)[-1], layer - 1)
    vector = bert.op("Gather", states, np.array(1), axis=1)
    for number in range(layer, checkpoint.layers):
        states = bert.condensed_layer(states, number)
    return bert.finish(_INPUTS, {"vector": vector, "logits": bert.classify(states)})


def build_lower_graph(checkpoint: Checkpoint, layers: int, window: int) -> ModelProto:
    """To `states`: each token's after the first `layers`."""
    bert = _Bert(checkpoint)
    return bert.finish(_INPUTS, {"states": bert.lower_layers(layers, window)[-1]})


def build_probe_graph(checkpoint: Checkpoint, parts: Sequence[str], window: int) -> ModelProto:
    """To what each of these parts, such as `encoder.layer.0.output`, reads for each token."""
    bert = _Bert(checkpoint)
    bert.lower_layers(1 + max(int(part.split(".")[2]) for part in parts), window)
    return bert.finish(_INPUTS, {part: bert.read_by[part] for part in parts})


class _Bert(Nodes):
    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__()
        self._checkpoint = checkpoint
        self._epsilon = checkpoint.config.get("layer_norm_eps", 1e-12)
        self._heads, self._width = checkpoint.attention_heads, checkpoint.positions.shape[1]
        self.read_by: dict[str, str] = {}

    def lower_layers(self, count: int, window: int) -> list[str]:
        """The states before the first layer, and after each of `count`."""
        states = [self._embed(window)]
        for number in range(count):
            attend = partial(self._attend, heads=self._checkpoint.heads_in(number))
            attended = self.for_each_sequence(attend, self._project(states[-1], number))
            states.append(self._feed_forward(attended, states[-1], number))
        return states

    def condensing_layer(self, x: str, number: int) -> str:
        """Its result has a row of three tokens for each sequence."""
        both = self.for_each_sequence(self._attend_and_condense, self._project(x, number), x)
        both = self.op("Reshape", both, np.array([-1, _CONDENSED, 2 * self._width]))
        attended, x = self.split(both, 2)
        return self._feed_forward(attended, x, number)

    def condensed_layer(self, x: str, number: int) -> str:
        """The middle token draws as much attention as all the words that it stands for."""
        lengths = self.op("Cast", "lengths", to=TensorProto.FLOAT)
        words = self.op("Max", self.op("Sub", lengths, np.float32(2)), np.float32(1))
        weights = self.op("Reshape", self.op("Log", words), np.array([-1, 1, 1, 1]))
        to_the_middle = np.tile(np.array([0, 1, 0], np.float32), (1, self._heads, _CONDENSED, 1))
        bias = self.op("Mul", weights, to_the_middle)
        attended = self._attend(self._project(x, number), self._heads, bias)
        return self._feed_forward(attended, x, number)

    def classify(self, x: str) -> str:
        first_token = self.op("Gather", x, np.array(0), axis=1)
        squash = "Relu" if self._checkpoint.config["model_type"] == "distilbert" else "Tanh"
        return self._dense(self.op(squash, self._dense(first_token, "pooler.dense")), "classifier")

    def _embed(self, window: int) -> str:
        table, scales = rounded(self._checkpoint.weights["embeddings.word_embeddings.weight"], 127)
        words = self.op("Cast", self.op("Gather", table, "ids"), to=TensorProto.FLOAT)
        words = self.op("Mul", words, self.op("Gather", scales[:, None], "ids"))
        places = self.op("Gather", self._checkpoint.positions[:window], "places")
        norm = self._checkpoint.pair("embeddings.LayerNorm")
        total = self.op("Add", words, places)
        return self.op("LayerNormalization", total, *norm, epsilon=self._epsilon)

    def _project(self, x: str, number: int) -> str:
        """Queries, keys and values, side by side."""
        name = f"encoder.layer.{number}.attention.self"
        return self._dense(x, f"{name}.query", f"{name}.key", f"{name}.value")

    def _attend(self, projected: str, heads: int, bias: str = "") -> str:
        inputs = [*self.split(projected, 3), "", "", bias]  # The blanks are inputs left out.
        return self.op("MultiHeadAttention", *inputs, domain=FUSED, num_heads=heads)

    def _attend_and_condense(self, projected: str, x: str) -> str:
        """What one sequence's three tokens have attended to, beside their states."""
        size = self._width // self._heads
        queries, keys, _ = self.split(projected, 3)
        logits = self.op("Mul", self._tokens(queries, 0, 1), keys)
        logits = self.op("Reshape", logits, np.array([1, -1, self._heads, size]))
        logits = self.op("ReduceSum", logits, np.array([3]), keepdims=0)
        shares = self.op("Softmax", self.op("Mul", logits, np.float32(size**-0.5)), axis=1)
        shares = self._tokens(self.op("ReduceMean", shares, axes=[2]), 1, -1)

        both = self.op("Concat", self._attend(projected, self._heads), x, axis=2)
        words = self.op(
            "ReduceSum", self.op("Mul", self._tokens(both, 1, -1), shares), np.array([1])
        )
        total = self.op("Max", self.op("ReduceSum", shares), np.float32(1e-30))  # It may have none.
        first, last = (self.op("Gather", both, np.array([at]), axis=1) for at in (0, -1))
        return self.op("Concat", first, self.op("Div", words, total), last, axis=1)

    def _tokens(self, x: str, start: int, end: int) -> str:
        return self.op("Slice", x, np.array([start]), np.array([end]), np.array([1]))

    def _feed_forward(self, attended: str, x: str, number: int) -> str:
        name = f"encoder.layer.{number}"
        x = self._add_and_normalize(attended, x, f"{name}.attention.output")
        widened = self.op("Gelu", self._dense(x, f"{name}.intermediate.dense"), domain=FUSED)
        return self._add_and_normalize(widened, x, f"{name}.output")

    def _add_and_normalize(self, x: str, skipped: str, name: str) -> str:
        self.read_by[name] = x
        total = self.op("Add", self._dense(x, f"{name}.dense"), skipped)
        norm = self._checkpoint.pair(f"{name}.LayerNorm")
        return self.op("LayerNormalization", total, *norm, epsilon=self._epsilon)

    def _dense(self, x: str, *names: str) -> str:
        """These parts of the network, side by side."""
        weights, biases = zip(*map(self._checkpoint.pair, names), strict=True)
        return self.product(x, np.vstack(weights), np.concatenate(biases))
