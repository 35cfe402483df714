"""What slimming toxic-bert gains and loses, and the choice of the units that it keeps.

`python -m benchmarks.slimming` makes that choice again, and rewrites the shipped file.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from aggrexp.corpus.split import make_split
from aggrexp.encoders.catalogue import ENCODERS, FULL_GENERAL, GENERAL
from aggrexp.encoders.checkpoint import Checkpoint
from aggrexp.encoders.fetching import checkpoint_folder, fetch_encoder
from aggrexp.encoders.network import OnnxEncoder
from aggrexp.encoders.slimming import measure_activity, sample_comments, write_units
from aggrexp.encoders.windows import equal_length_batches
from benchmarks.common import corpus, show, timed

SHARE_KEPT = 0.6
"""Of the work of the layers below the vector's."""
HEAD_WIDTH, NEURONS_LIKE_A_HEAD = 64, 128
"""So many neurons take as many multiplications as one head."""
ROWS_OF_A_CLASS = 200


def main() -> None:
    show([beside_the_full_network(name) for name in ("fox", "impermium", "formspring")])


def beside_the_full_network(name: str) -> dict[str, object]:
    """Their own scores for `toxic`, on development rows."""
    data = corpus(name)
    rows = np.random.default_rng(0).permutation(make_split(data, 5, 0).dev)
    classes = rows[data.labels[rows]], rows[~data.labels[rows]]
    rows = np.concatenate([of_class[:ROWS_OF_A_CLASS] for of_class in classes])
    (full_seconds, full), (seconds, slim) = (
        timed(OnnxEncoder(fetch_encoder(encoder)).encode, data.at(rows), 2)
        for encoder in (FULL_GENERAL, GENERAL)
    )
    return {
        "corpus": name,
        "times as fast": full_seconds / seconds,
        "correlation": np.corrcoef(full[:, 0], slim[:, 0])[0, 1],
        "ROC AUC, full": roc_auc_score(data.labels[rows], full[:, 0]),
        "ROC AUC, slimmed": roc_auc_score(data.labels[rows], slim[:, 0]),
    }


def choose_units() -> dict[str, np.ndarray]:
    """Drop whatever moves the vector least, wherever in the network it is.

    The comments are the sample's and Jigsaw's, on which toxic-bert is never judged.
    """
    checkpoint, layer = Checkpoint.read(checkpoint_folder(GENERAL)), ENCODERS[GENERAL].layer
    ends = "attention.output", "output"
    parts = [f"encoder.layer.{number}.{end}" for number in range(layer - 1) for end in ends]
    jigsaw = pd.Series(corpus("jigsaw").texts).sample(600, random_state=0).str[:300]
    comments = [*sample_comments(), *jigsaw]
    sequences = [checkpoint.tokenizer.encode(comment[:150]).ids for comment in comments[::6]]
    sensitivity = _sensitivity(parts, layer, sequences)

    kept, steps = {}, []
    for part, activity in measure_activity(checkpoint, parts, comments).items():
        weight = sensitivity[part] @ checkpoint.pair(f"{part}.dense")[0]
        kept[part], worst = np.ones(weight.shape[1], bool), 0.0
        for units, error in _removals(weight, activity.covariance, "attention" in part):
            worst = max(worst, error)  # A step comes only after those before it.
            steps.append((worst, part, units))
    work = sum(
        len(of) / (HEAD_WIDTH if "attention" in part else NEURONS_LIKE_A_HEAD)
        for part, of in kept.items()
    )
    for _, part, units in sorted(steps, key=lambda step: step[0])[: round((1 - SHARE_KEPT) * work)]:
        kept[part][units] = False
    return kept


def _sensitivity(
    parts: Sequence[str], layer: int, sequences: list[list[int]]
) -> dict[str, np.ndarray]:
    """For each part a matrix S, such that an error e in its result moves the vector by |Se|."""
    import torch
    from transformers import BertModel

    network = BertModel.from_pretrained(checkpoint_folder(GENERAL)).eval().requires_grad_(False)
    del network.encoder.layer[layer:]
    results, products = {}, dict.fromkeys(parts, 0)
    for part in parts:
        network.get_submodule(f"{part}.dense").register_forward_hook(
            lambda _, inputs, result, part=part: results.update({part: result.requires_grad_()})
        )
    torch.manual_seed(0)
    for batch in equal_length_batches(list(map(len, sequences)), 400):
        states = network(torch.tensor([sequences[at] for at in batch])).last_hidden_state
        vectors = states[:, 1:-1].mean(axis=1)
        slopes = torch.autograd.grad(vectors, list(results.values()), torch.randn_like(vectors))
        for part, slope in zip(results, slopes, strict=True):
            products[part] += (slope.flatten(0, 1).T @ slope.flatten(0, 1)).double().numpy()
    # A layer norm follows each part, so one direction has no effect, and a product is singular.
    return {
        part: np.linalg.cholesky(product + np.diag(1e-5 * product.diagonal())).T.astype(np.float32)
        for part, product in products.items()
    }


def _removals(
    weight: np.ndarray, covariance: np.ndarray, by_heads: bool
) -> Iterator[tuple[np.ndarray, float]]:
    """Optimal Brain Surgeon (Hassibi and Stork 1993): units to drop in turn, and their error."""
    inverse, left = np.linalg.inv(covariance), np.arange(len(covariance))

    def error(units: np.ndarray) -> float:
        columns = weight[:, units]
        return float(np.sum(columns @ np.linalg.inv(inverse[np.ix_(units, units)]) * columns))

    while len(left) > NEURONS_LIKE_A_HEAD:
        if by_heads:
            gone = min(np.arange(len(left)).reshape(-1, HEAD_WIDTH), key=error)
        else:
            errors = np.square(weight).sum(axis=0) / inverse.diagonal()
            gone = np.argsort(errors)[:NEURONS_LIKE_A_HEAD]
        yield left[gone], error(gone)
        rest = np.setdiff1d(np.arange(len(left)), gone)
        update = np.linalg.solve(inverse[np.ix_(gone, gone)], inverse[np.ix_(gone, rest)])
        weight = weight[:, rest] - weight[:, gone] @ update
        inverse = inverse[np.ix_(rest, rest)] - inverse[np.ix_(rest, gone)] @ update
        left = left[rest]


if __name__ == "__main__":
    write_units(ENCODERS[GENERAL].kept_units, choose_units())
