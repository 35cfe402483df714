"""Runs an encoder's lower layers as they are served, for fine-tuning the layers above them."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from aggrexp.encoders.checkpoint import Checkpoint
from aggrexp.encoders.graph import build_lower_graph
from aggrexp.encoders.network import start_session
from aggrexp.encoders.windows import packed


def lower_states(
    checkpoint: Checkpoint, layers: int, sequences: Sequence[list[int]], scratch: Path, threads: int
) -> list[np.ndarray]:
    """For each sequence of ids, its tokens' states after the first `layers`.

    They take 1.5 kB a token, so they lie in a file in `scratch`.
    """
    lengths = [len(sequence) for sequence in sequences]
    graph = build_lower_graph(checkpoint, layers, max(lengths))
    session = start_session(graph.SerializeToString())
    shape = sum(lengths), checkpoint.positions.shape[1]
    on_disk = np.memmap(scratch / "states", np.float16, "w+", shape=shape)
    states = np.split(np.asarray(on_disk), np.cumsum(lengths)[:-1])

    def fill(at: int) -> None:
        states[at][:] = session.run(None, packed([sequences[at]]))[0][0]

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(fill, range(len(sequences))))
    return states
