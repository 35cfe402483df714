"""Makes a network faster, by dropping attention heads and neurons that others can stand in for.

A *part* is one of the two projections that end a layer's attention and its feed-forward step. Its
*units* are the columns that it reads: the heads' outputs, or the neurons. Dropped units are
predicted from the kept ones by least squares, and that prediction is folded into the part's
weights. `benchmarks/slimming.py` chooses the units.
"""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.linalg import solve

from aggrexp.batching import batches
from aggrexp.corpus.load import SAMPLE
from aggrexp.encoders.checkpoint import Checkpoint
from aggrexp.encoders.graph import build_probe_graph
from aggrexp.encoders.network import start_session
from aggrexp.encoders.windows import packed

_MOST_TOKENS, _TOKENS_A_PASS = 128, 1500
_RIDGE, _RIDGE_FOR_QUIET_UNITS = 0.03, 0.01
"""Shares of a unit's own variance and of the mean one. Some hardly fire on so few comments."""


@dataclass(frozen=True, eq=False)
class Activity:
    """How one part's units vary over the tokens of some comments."""

    mean: np.ndarray
    covariance: np.ndarray
    """With a ridge on its diagonal."""


def slimmed(
    checkpoint: Checkpoint, kept: Mapping[str, np.ndarray], comments: Sequence[str]
) -> Checkpoint:
    """`kept` tells for some parts whether each unit stays. No label is needed."""
    weights = dict(checkpoint.weights)
    for part, activity in measure_activity(checkpoint, list(kept), comments).items():
        stays, (weight, bias) = kept[part], checkpoint.pair(f"{part}.dense")
        with_kept = activity.covariance[stays]
        lost = with_kept[:, ~stays] @ weight[:, ~stays].T
        narrow = weight[:, stays] + solve(with_kept[:, stays], lost, assume_a="pos").T
        shift = weight @ activity.mean - narrow @ activity.mean[stays]
        weights |= {f"{part}.dense.weight": narrow, f"{part}.dense.bias": bias + shift}
        for source in _sources(part):
            for name in (f"{source}.weight", f"{source}.bias"):
                weights[name] = weights[name][stays]
    return replace(checkpoint, weights=weights)


def measure_activity(
    checkpoint: Checkpoint, parts: Sequence[str], comments: Sequence[str]
) -> dict[str, Activity]:
    graph = build_probe_graph(checkpoint, parts, _MOST_TOKENS).SerializeToString()
    session = start_session(graph, threads=os.process_cpu_count() or 1)
    sequences = [checkpoint.tokenizer.encode(comment).ids[:_MOST_TOKENS] for comment in comments]
    widths = [checkpoint.pair(f"{part}.dense")[0].shape[1] for part in parts]
    sums = [np.zeros(width, np.float32) for width in widths]
    products = [np.zeros((width, width), np.float32) for width in widths]
    for some in batches(sequences, _TOKENS_A_PASS):
        for at, (units,) in enumerate(session.run(parts, packed(some))):
            sums[at] += units.sum(axis=0)
            products[at] += units.T @ units

    tokens, found = sum(map(len, sequences)), {}
    for part, total, covariance in zip(parts, sums, products, strict=True):
        covariance -= np.outer(total, total / tokens)
        covariance /= tokens
        variances = covariance.diagonal()
        ridged = (1 + _RIDGE) * variances + _RIDGE_FOR_QUIET_UNITS * variances.mean()
        np.fill_diagonal(covariance, ridged)
        found[part] = Activity(total / tokens, covariance)
    return found


def sample_comments() -> list[str]:
    """Those of the built-in sample. Raise `GRAPH_VERSION` when they change."""
    return pd.read_csv(SAMPLE)["text"].tolist()


def read_units(file: Path) -> dict[str, np.ndarray]:
    stored = json.loads(file.read_bytes())
    octets = {part: np.frombuffer(bytes.fromhex(bits), np.uint8) for part, bits in stored.items()}
    return {part: np.unpackbits(of_part).astype(bool) for part, of_part in octets.items()}


def write_units(file: Path, kept: Mapping[str, np.ndarray]) -> None:
    """A bit for each unit, in hexadecimal."""
    stored = {part: np.packbits(stays).tobytes().hex() for part, stays in kept.items()}
    file.write_text(json.dumps(stored, indent=2) + "\n", encoding="utf-8")


def _sources(part: str) -> list[str]:
    """The projections that have a row for each of the part's units."""
    if part.endswith(".attention.output"):
        return [part.replace("output", f"self.{name}") for name in ("query", "key", "value")]
    return [part.replace("output", "intermediate.dense")]
