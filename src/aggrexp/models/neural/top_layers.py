"""Trains the top layers of an encoder, and a head of one logit, on the states below them."""

from collections.abc import Sequence
from math import ceil

import numpy as np
import torch
from torch.nn import functional
from transformers import get_linear_schedule_with_warmup

from aggrexp.encoders.checkpoint import Checkpoint
from aggrexp.encoders.torch_runtime import best_device, in_half_precision, torch_threads
from aggrexp.models.neural import fitting

_BATCH_ROWS = 16
_RATE_TIMES_WIDTH = 4e-5 * 768
"""4e-5 at the usual width of 768; narrower networks need, and bear, larger steps."""
_DROPOUT = 0.1  # as BERT was trained


class TopLayers:
    """The arithmetic of `encoders.graph` from the layer `first` up, under the same names."""

    def __init__(self, checkpoint: Checkpoint, first: int, device: torch.device) -> None:
        self._checkpoint, self._device = checkpoint, device
        self._layers = [f"encoder.layer.{number}" for number in range(first, checkpoint.layers)]
        trained = tuple(f"{part}." for part in [*self._layers, "pooler.dense", "classifier"])
        self.weights = {
            name: torch.tensor(array, device=device, requires_grad=True)
            for name, array in checkpoint.weights.items()
            if name.startswith(trained)
        }

    def logits(self, windows: Sequence[np.ndarray], dropout: float = 0.0) -> torch.Tensor:
        """One for each window's states. The windows lie end to end, which needs no padding."""
        x = torch.tensor(np.concatenate(windows), device=self._device).float()
        lengths = [len(window) for window in windows]
        for name in self._layers:
            x = self._layer(x, lengths, name, dropout)
        squash = torch.relu if self._checkpoint.config["model_type"] == "distilbert" else torch.tanh
        return self._dense(squash(self._dense(x, "pooler.dense")), "classifier")[:, 0].float()

    def _layer(
        self, x: torch.Tensor, lengths: list[int], name: str, dropout: float
    ) -> torch.Tensor:
        keys = self._dense(x, f"{name}.attention.self.key").split(lengths)
        values = self._dense(x, f"{name}.attention.self.value").split(lengths)
        if name == self._layers[-1]:  # The head reads only each window's first token.
            x, lengths = torch.stack([window[0] for window in x.split(lengths)]), [1] * len(lengths)
        queries = self._dense(x, f"{name}.attention.self.query").split(lengths)
        attended = torch.cat(list(map(self._attend, queries, keys, values, strict=True)))
        x = self._add_and_normalize(attended, x, f"{name}.attention.output", dropout)
        widened = functional.gelu(self._dense(x, f"{name}.intermediate.dense"))
        return self._add_and_normalize(widened, x, f"{name}.output", dropout)

    def _attend(self, *parts: torch.Tensor) -> torch.Tensor:
        heads = self._checkpoint.attention_heads
        query, key, value = (part.view(1, len(part), heads, -1).transpose(1, 2) for part in parts)
        attended = functional.scaled_dot_product_attention(query, key, value)
        return attended[0].transpose(0, 1).flatten(1)

    def _add_and_normalize(
        self, x: torch.Tensor, skipped: torch.Tensor, name: str, dropout: float
    ) -> torch.Tensor:
        total = functional.dropout(self._dense(x, f"{name}.dense"), dropout) + skipped
        epsilon = self._checkpoint.config.get("layer_norm_eps", 1e-12)
        weight, bias = self._pair(f"{name}.LayerNorm")
        return functional.layer_norm(total, weight.shape, weight, bias, epsilon)

    def _dense(self, x: torch.Tensor, name: str) -> torch.Tensor:
        return functional.linear(x, *self._pair(name))

    def _pair(self, name: str) -> tuple[torch.Tensor, torch.Tensor]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]


# One thread keeps sums in one order, and so the model the same, whatever `jobs` is.
@torch_threads(1)
def train_top_layers(
    checkpoint: Checkpoint,
    first: int,
    comments: Sequence[Sequence[np.ndarray]],
    labels: np.ndarray,
    row_weights: np.ndarray,
    epochs: int,
    seed: int,
) -> dict[str, np.ndarray]:
    """The weights that changed. A comment is its windows' states, and scores as the worst one."""
    device = best_device()
    network = TopLayers(checkpoint, first, device)
    parameters = list(network.weights.values())
    batches = ceil(len(labels) / fitting.batch_size(len(labels), _BATCH_ROWS))
    rate = _RATE_TIMES_WIDTH / checkpoint.positions.shape[1]
    optimizer = torch.optim.AdamW(parameters, rate, fused=True)
    steps = epochs * batches
    schedule = get_linear_schedule_with_warmup(optimizer, steps // 10, steps)

    def loss(rows: np.ndarray) -> torch.Tensor:
        with in_half_precision(device):
            logits = network.logits([window for row in rows for window in comments[row]], _DROPOUT)
        worst = [of_comment.max() for of_comment in logits.split([len(comments[r]) for r in rows])]
        return functional.binary_cross_entropy_with_logits(
            torch.stack(worst),
            logits.new_tensor(labels[rows]),
            logits.new_tensor(row_weights[rows]),
        )

    with fitting.seeded(seed) as random:
        for _ in range(epochs):
            for rows in np.array_split(random.permutation(len(labels)), batches):
                optimizer.zero_grad()
                loss(rows).backward()
                torch.nn.utils.clip_grad_norm_(parameters, 1.0, error_if_nonfinite=True)
                optimizer.step()
                schedule.step()
    return {name: tensor.detach().cpu().numpy() for name, tensor in network.weights.items()}
