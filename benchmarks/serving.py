"""Each default champion's speed beside Detoxify's, and the speed under a latency cap."""

from functools import cache
from typing import Any

import numpy as np

import aggrexp
from aggrexp.corpus.split import make_split
from aggrexp.encoders.fetching import checkpoint_folder
from aggrexp.encoders.loading import open_encoder
from aggrexp.models.detector import Detector
from benchmarks.champion import SEEDS, champion, labelled
from benchmarks.common import corpus, show, timed

CAP_MS = 0.2
BATCH, DETOXIFY_ROWS = 1000, 150


def main() -> None:
    show([beside_detoxify(name, champion(name)[1]) for name in SEEDS])
    show([beside_detoxify("natural", champion("jigsaw")[1])])
    capped = {"finals.max_latency_ms": CAP_MS, "finals.encoders": ["minilm"]}
    trained = aggrexp.train(labelled("jigsaw"), name="capped", overrides=capped, promote=True)
    model, texts = aggrexp.load_model("models:/capped@champion"), corpus("natural").texts
    model.predict(texts[:20])
    row = {"cap ms": CAP_MS, "winner": trained.best["name"], "F1": trained.test["f1"]}
    show([row | {"per s": len(texts) / timed(model.predict, texts)[0]}])


def beside_detoxify(name: str, model: Detector) -> dict[str, Any]:
    """On held-out comments. Detoxify gets fewer, so its time is scaled by their characters."""
    data = labelled(name)
    texts = data.at(np.random.default_rng(0).permutation(make_split(data, 5, 0).test)[:BATCH])
    for folder in model.reader.encoder_folders.values():
        open_encoder(folder)._recent.clear()  # or comments scored before would cost nothing
    model.predict(["You are a fool, and I will tell all the women so. " * 5, "You fool."])
    ours, some = timed(model.predict, texts)[0], texts[:DETOXIFY_ROWS]
    theirs = detoxify_seconds(some) * _characters_read(texts) / _characters_read(some)
    speeds = {"per s": len(texts) / ours, "Detoxify": len(texts) / theirs}
    return {"comments": name} | speeds | {"ratio": theirs / ours}


def _characters_read(texts: list[str]) -> int:
    """Detoxify stops after 512 tokens, which are about 2,000 characters."""
    return sum(min(len(text), 2000) for text in texts)


@cache
def _detoxify() -> tuple[Any, Any]:
    from tokenizers import BertWordPieceTokenizer
    from transformers import BertForSequenceClassification

    folder = checkpoint_folder("toxic-bert")
    tokenizer = BertWordPieceTokenizer(str(folder / "vocab.txt"))
    tokenizer.enable_truncation(512)
    tokenizer.enable_padding()
    return tokenizer, BertForSequenceClassification.from_pretrained(folder).eval()


def detoxify_seconds(texts: list[str]) -> float:
    """On all cores, and sorted by length so that it pads little."""
    import torch

    tokenizer, network = _detoxify()

    def score(batch: list[str]) -> None:
        rows = tokenizer.encode_batch(batch)
        network(torch.tensor([r.ids for r in rows]), torch.tensor([r.attention_mask for r in rows]))

    texts = sorted(texts, key=len)
    with torch.inference_mode():
        score(texts[:8])
        return sum(timed(score, texts[at : at + 8])[0] for at in range(0, len(texts), 8))
