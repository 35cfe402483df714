"""Every command as the corpus grows tenfold."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from benchmarks import commands
from benchmarks.common import corpus, path, show
from benchmarks.projects import NOW, Project, project

SIZES = (10_000, 100_000)
PARTS = (
    commands.cold_select,
    commands.first_train,
    commands.whole_file,
    commands.with_model,
    commands.new_commands,
)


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


def main(
    sizes: tuple[int, int] = SIZES, parts: Sequence[Callable[[Project], commands.Costs]] = PARTS
) -> None:
    table = recombined(max(sizes))
    print(f"A comment has {table['text'].str.split().str.len().mean():.0f} words on average")
    projects = []
    for size in sizes:
        table[:size].to_csv(path(f"generated-{size}"), index=False)
        projects.append(project(NOW, f"generated-{size}"))
    for part in parts:
        small, large = (commands.costs(work, part) for work in projects)
        both = small.join(large, lsuffix=f", {sizes[0]:,}", rsuffix=f", {sizes[1]:,}")
        show(both.join((large / small).add_suffix(", ratio")).reset_index())
