"""What the neural classifiers share: seeding, rows set aside, batches and early stopping."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import torch

_SHARE_SET_ASIDE = 0.1
# Sorting by length saves padding. Sorting only this many batches at a time keeps them random.
_BATCHES_SORTED_TOGETHER = 16
_MIN_STEPS_IN_A_PASS = 16


@contextmanager
def seeded(seed: int) -> Iterator[np.random.Generator]:
    """Seed PyTorch for a block, leaving the caller's random state as it was."""
    with torch.random.fork_rng(range(torch.cuda.device_count())):
        torch.manual_seed(seed)
        yield np.random.default_rng(seed)


def set_aside(y: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Rows to train on, and a tenth of each class on which to decide when to stop.

    Where no row can be spared, the training rows serve for both.
    """
    aside = np.zeros(len(y), bool)
    for label in np.unique(y):
        rows = random.permutation(np.flatnonzero(y == label))
        # A class of two rows needs both to learn from.
        if len(rows) > 2:
            aside[rows[: max(1, round(_SHARE_SET_ASIDE * len(rows)))]] = True
    train = np.flatnonzero(~aside)
    return train, np.flatnonzero(aside) if aside.any() else train


def repeat_rare(rows: np.ndarray, y: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """`rows`, with those of the rarer class repeated until the classes are even."""
    labels = y[rows]
    classes = [rows[labels == label] for label in np.unique(labels)]
    classes = [random.permutation(members) for members in classes]
    return np.concatenate([np.resize(members, max(map(len, classes))) for members in classes])


def batch_size(n_rows: int, largest: int) -> int:
    """Smaller for a small corpus, so that a pass still takes enough steps to learn."""
    return min(largest, max(2, n_rows // _MIN_STEPS_IN_A_PASS))


def length_batches(
    rows: np.ndarray, lengths: np.ndarray, size: int, tokens: int
) -> list[np.ndarray]:
    """Batches of at most `size` rows of like lengths.

    Padded to its longest row, a batch holds at most `tokens` tokens, unless it is a single row.
    """
    batches, pool_size = [], size * _BATCHES_SORTED_TOGETHER
    for start in range(0, len(rows), pool_size):
        pool = rows[start : start + pool_size]
        longest_first = np.argsort(-lengths[pool], kind="stable")
        pool = pool[longest_first]
        while len(pool):
            longest = max(1, lengths[pool[0]])
            taken = min(size, max(1, tokens // longest))
            batches.append(pool[:taken])
            pool = pool[taken:]
    return batches


def train_until_stale(
    network: torch.nn.Module,
    one_pass: Callable[[], None],
    score_aside: Callable[[], np.ndarray],
    y_aside: np.ndarray,
    epochs: int,
    patience: int,
) -> None:
    """Train until `patience` passes in a row bring no lower log loss on the rows set aside.

    `network` is left with the weights of its best pass.
    """
    signs = np.where(y_aside, 1.0, -1.0)
    best_loss, best_epoch, best_weights = np.inf, 0, None
    for epoch in range(epochs):
        network.train()
        one_pass()
        network.eval()
        loss = np.logaddexp(0, -signs * score_aside()).mean()  # log(1 + exp(-sign · log-odds))
        if loss < best_loss:
            best_loss, best_epoch = loss, epoch
            best_weights = {key: value.clone() for key, value in network.state_dict().items()}
        elif epoch - best_epoch >= patience:
            break
    if best_weights is None:
        raise FloatingPointError("Training diverged: the loss was never finite.")
    network.load_state_dict(best_weights)
    network.zero_grad()
