"""How far one model's probabilities move on another processor, which QEMU emulates."""

import shutil
from pathlib import Path

import numpy as np

import aggrexp
from aggrexp.tracking.store import Store
from benchmarks.champion import champion
from benchmarks.common import corpus, measure, python, show

EMULATOR = ("qemu-x86_64", "-cpu", "Nehalem")
"""That processor has no AVX, so each library takes other kernels and rounds otherwise."""
COMMENTS, LONGEST = 60, 99


def main() -> None:
    if not shutil.which(EMULATOR[0]):
        raise RuntimeError("This benchmark needs QEMU, such as Debian's package qemu-user.")
    champion("impermium")
    compare(Store.open().download("models:/impermium@champion", Path.cwd() / "emulated"))


def compare(folder: Path) -> None:
    """On short comments of another corpus that go on to the encoders."""
    model = aggrexp.load_model(folder)
    texts = [text for text in corpus("fox").texts if len(text) <= LONGEST][:150]
    scored = model.scored(model.checked(texts))
    texts = np.array(texts)[scored.worst(scored.examined)][:COMMENTS].tolist()
    call = f"print(aggrexp.load_model({str(folder)!r}).predict({texts!r}).probability.tolist())"
    emulated = measure(*EMULATOR, *python(call)).json
    gaps = np.sort(np.abs(model.predict(texts)["probability"] - emulated))
    show([{"median": np.median(gaps), "second largest": gaps[-2], "largest": gaps[-1]}])
