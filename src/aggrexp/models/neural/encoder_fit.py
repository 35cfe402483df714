"""From a published encoder and labelled comments to a built encoder with a head of one logit."""

import os
import tempfile
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from aggrexp.encoders.checkpoint import Checkpoint
from aggrexp.encoders.fetching import checkpoint_folder, fetch_encoder, write_encoder
from aggrexp.encoders.frozen import lower_states
from aggrexp.encoders.windows import WindowCutter
from aggrexp.models.neural.top_layers import train_top_layers

if TYPE_CHECKING:
    from aggrexp.models.fine_tuned import FineTuning

_MOST_WINDOWS = 8
"""Of one comment, which bounds the memory of a step."""
_TRUST_IN_OWN_HEAD = 0.5
"""A general detector is too sure of itself on another corpus, so its logit starts out smaller."""
_NEW_HEAD_SPREAD = 0.02  # as BERT's weights begin


def fit_encoder(plan: FineTuning, folder: Path) -> None:
    """Write into `folder` all that `OnnxEncoder` needs to run the fine-tuned network."""
    source = checkpoint_folder(plan.encoder)
    checkpoint = _with_one_logit(Checkpoint.read(source), plan.seed)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        trained = _trained_weights(checkpoint, plan, Path(scratch))
    tuned = replace(checkpoint, weights=checkpoint.weights | trained)
    write_encoder(tuned, folder, [tuned.layers], ["aggressive"], plan.key, notices_from=source)


def _trained_weights(
    checkpoint: Checkpoint, plan: FineTuning, scratch: Path
) -> dict[str, np.ndarray]:
    cutter = WindowCutter(fetch_encoder(plan.encoder))
    # Any window of a calm comment is calm, so one will do. Abuse may stand in any.
    cut = [
        cutter.cut(comment)[: _MOST_WINDOWS if is_aggressive else 1]
        for comment, is_aggressive in zip(plan.comments, plan.labels, strict=True)
    ]
    frozen = max(0, checkpoint.layers - plan.layers)
    sequences = [window for of_comment in cut for window in of_comment]
    states = iter(lower_states(checkpoint, frozen, sequences, scratch, os.process_cpu_count() or 1))
    comments = [list(islice(states, len(of_comment))) for of_comment in cut]
    return train_top_layers(
        checkpoint, frozen, comments, plan.labels, plan.row_weights, plan.epochs, plan.seed
    )


def _with_one_logit(checkpoint: Checkpoint, seed: int) -> Checkpoint:
    """A general detector starts from its own score for `toxic`, and any other from a new head."""
    if "toxic" in checkpoint.labels:
        toxic = [checkpoint.labels.index("toxic")]
        weight, bias = (_TRUST_IN_OWN_HEAD * part[toxic] for part in checkpoint.pair("classifier"))
        head = {"classifier.weight": weight, "classifier.bias": bias}
    else:
        width = checkpoint.positions.shape[1]
        head = {
            "pooler.dense.weight": np.eye(width),
            "pooler.dense.bias": np.zeros(width),
            "classifier.weight": np.random.default_rng(seed).normal(
                0, _NEW_HEAD_SPREAD, (1, width)
            ),
            "classifier.bias": np.zeros(1),
        }
    head = {name: array.astype(np.float32) for name, array in head.items()}
    return replace(checkpoint, weights=checkpoint.weights | head)
