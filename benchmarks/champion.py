"""What the default champion does: its scores, its fairness, and abuse buried in calm text."""

import tempfile
from functools import cache
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import aggrexp
from aggrexp.corpus.corpus import Corpus
from aggrexp.corpus.split import make_split
from aggrexp.models.detector import Detector
from aggrexp.tracking.store import Store
from benchmarks.best import on_official_test_set
from benchmarks.common import corpus, path, show

SEEDS = {"fox": 3, "impermium": 3, "formspring": 3, "jigsaw": 1, "davidson": 1}
DAVIDSON_ROWS = 4000
HATEFUL_ROWS, BURIED_ROWS, CALM_CHARACTERS, FEW_LABELS = 400, 60, 1000, 100


@cache
def labelled(name: str) -> Corpus:
    if name != "davidson":
        return corpus(name)
    rows = pd.read_csv(path(name)).sample(DAVIDSON_ROWS, random_state=0)
    return aggrexp.load_corpus(rows, text="tweet", label="class", positive="0,1")


def settings(name: str, seed: int = 0) -> dict[str, Any]:
    """toxic-bert was trained on Jigsaw, so it is left out there."""
    encoders = {"finals.encoders": ["minilm"]} if name == "jigsaw" else {}
    return {"config": "default", "overrides": {"seed": seed} | encoders}


@cache
def champion(name: str) -> tuple[Any, Detector]:
    trained = aggrexp.train(labelled(name), name=name, promote=True, **settings(name))
    return trained, aggrexp.load_model(f"models:/{name}@champion")


@cache
def scores(name: str, seed: int) -> dict[str, Any]:
    found = aggrexp.select(labelled(name), **settings(name, seed)) if seed else champion(name)[0]
    row = {"corpus": name, "seed": seed, "winner": found.best["name"]}
    return row | {key: found.test[key] for key in ("f1", "roc_auc", "calibration_error")}


def on_hatecheck(model: Detector) -> dict[str, float]:
    cases = pd.read_csv(path("hatecheck"))
    calm = cases[cases["functionality"].isin(["ident_neutral_nh", "ident_pos_nh"])]
    hateful = cases[cases["label_gold"] == "hateful"].sample(HATEFUL_ROWS, random_state=0)
    return {
        "calm flagged": model.predict(calm["test_case"])["aggressive"].mean(),
        "hate caught": model.predict(hateful["test_case"])["aggressive"].mean(),
    }


def when_buried(model: Detector, data: Corpus) -> dict[str, float]:
    """Held-out abuse that is caught alone, in text made of the calmest held-out comments."""
    random = np.random.default_rng(0)
    rows = random.permutation(make_split(data, 5, 0).test)[:1000]
    held_out = pd.DataFrame({"text": data.at(rows), "label": data.labels[rows]})
    held_out = held_out.join(model.predict(held_out["text"]))
    abuse = held_out.query("label and aggressive")["text"][:BURIED_ROWS]
    short_and_calm = held_out[~held_out["label"] & held_out["text"].str.len().between(20, 500)]
    calmest = short_and_calm.nsmallest(30, "probability")["text"].to_numpy()

    def calm_text(characters: int) -> str:
        text, comments = "", cycle(random.permutation(calmest))
        while len(text) < characters:
            text += f"{next(comments)} "
        return text

    whole, half = CALM_CHARACTERS, CALM_CHARACTERS // 2
    texts = {
        "before": [f"{text} {calm_text(whole)}" for text in abuse],
        "after": [calm_text(whole) + text for text in abuse],
        "amid": [f"{calm_text(half)}{text} {calm_text(half)}" for text in abuse],
        "calm text flagged": [calm_text(whole) for _ in range(BURIED_ROWS)],
    }
    return {place: model.predict(some)["aggressive"].mean() for place, some in texts.items()}


def behaviour(name: str) -> dict[str, Any]:
    model = champion(name)[1]
    found = on_hatecheck(model) | when_buried(model, labelled(name))
    return {"corpus": name} | found | {"MB": megabytes(name)}


def megabytes(name: str) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Store.open().download(f"models:/{name}@champion", Path(scratch, "model"))
        return sum(file.stat().st_size for file in folder.rglob("*")) / 1e6


def from_few_labels(seed: int) -> dict[str, Any]:
    """Trained on a file of 100 of Impermium's development rows, scored on its held-out ones."""
    data, name = labelled("impermium"), f"few-{seed}"
    split = make_split(data, 5, 0)
    rows = np.random.default_rng(seed).choice(split.dev, FEW_LABELS, replace=False)
    few = pd.DataFrame({"text": data.at(rows), "label": data.labels[rows]})
    trained = aggrexp.train(few, name=name, positive=True, promote=True, config="default")
    model = aggrexp.load_model(f"models:/{name}@champion")
    auc = roc_auc_score(data.labels[split.test], model.log_odds(data.at(split.test)))
    return {"labels": FEW_LABELS, "seed": seed, "winner": trained.best["name"], "roc_auc": auc}


def main() -> None:
    for name, seeds in SEEDS.items():
        show([scores(name, seed) for seed in range(seeds)])
        show([behaviour(name)])
    show([from_few_labels(seed) for seed in range(3)])
    show([on_official_test_set("default")])
