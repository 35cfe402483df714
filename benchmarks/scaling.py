"""Every command as the corpus grows tenfold."""

import re

import numpy as np
import pandas as pd

from benchmarks.commands import costs
from benchmarks.common import corpus, path, show


def recombined(size: int) -> pd.DataFrame:
    """Distinct comments of one to three real sentences from comments with the same label."""
    random, pools = np.random.default_rng(0), {True: [], False: []}
    for data in map(corpus, ("jigsaw", "natural", "fox", "formspring")):
        for text, label in zip(data.texts, data.labels, strict=True):
            sentences = re.split(r"(?<=[.!?])\s+|\n+", text)
            pools[bool(label)] += [s for s in dict.fromkeys(sentences) if 10 < len(s) < 400]
    rows: dict[str, bool] = {}
    while len(rows) < size:
        label = bool(random.random() < 0.25)
        chosen = random.integers(len(pools[label]), size=random.integers(1, 4))
        rows[" ".join(pools[label][at] for at in chosen)] = label
    return pd.DataFrame({"text": list(rows), "label": list(rows.values())})


def main() -> None:
    table = recombined(100_000)
    print(f"A comment has {table['text'].str.split().str.len().mean():.0f} words on average")
    found = []
    for size in (10_000, 100_000):
        table[:size].to_csv(path(f"generated-{size}"), index=False)
        found.append(costs(f"generated-{size}"))
        show(found[-1].reset_index())
    show((found[1] / found[0]).add_suffix(", ratio").reset_index())
