"""Whether a new version is at least as good as the champion."""

import numpy as np
from scipy.special import expit

from aggrexp.corpus.corpus import Corpus
from aggrexp.errors import AggrexpError
from aggrexp.search.metrics import f1_score
from aggrexp.tracking.registry import champions, fetch_model, version_uri
from aggrexp.tracking.store import Store

_FEWEST_ROWS = 10


def challenge(
    store: Store,
    name: str,
    corpus: Corpus,
    rows: np.ndarray,
    log_odds: np.ndarray,
    threshold: float,
) -> tuple[bool, str]:
    """The verdict and its reason, from the held-out `rows` that are new to the champion too."""
    version = next((found for found in champions(store) if found.name == name), None)
    if version is None:
        return True, "There was no champion yet."
    holder = f"the champion, version {version.version}"
    try:
        champion = fetch_model(store, version_uri(version))
        fresh = ~np.isin(corpus.keys[rows], champion.trained_on)
        labels = corpus.labels[rows][fresh]
        if len(labels) < _FEWEST_ROWS or not labels.any():
            return False, f"Too few held-out rows ({len(labels)}) are new to {holder}, to compare."
        theirs = f1_score(labels, champion.predict(corpus.at(rows[fresh]))["aggressive"].to_numpy())
    except (AggrexpError, ImportError) as error:
        return False, f"It cannot be compared with {holder}: {error}"
    ours = f1_score(labels, expit(log_odds[fresh]) >= threshold)
    return ours >= theirs, (
        f"On {len(labels):,} held-out rows that neither was trained on, its F1 is {ours:.4f}, "
        f"against {theirs:.4f} for {holder}."
    )
