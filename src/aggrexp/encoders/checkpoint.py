"""Reads a BERT-type network as Hugging Face stores it, under one set of names."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from safetensors.numpy import load_file
from tokenizers import BertWordPieceTokenizer, Tokenizer

from aggrexp.errors import AggrexpError

_FAMILIES = ("bert", "distilbert", "roberta", "xlm-roberta", "camembert")
_COUNT_POSITIONS_AFTER_PADDING = ("roberta", "xlm-roberta", "camembert")
_BERT_NAME_OF = {
    r"^(bert|distilbert|roberta)\.": "",
    r"\.gamma$": ".weight",
    r"\.beta$": ".bias",
    # DistilBERT
    r"^transformer\.": "encoder.",
    r"attention\.q_lin": "attention.self.query",
    r"attention\.k_lin": "attention.self.key",
    r"attention\.v_lin": "attention.self.value",
    r"attention\.out_lin": "attention.output.dense",
    r"sa_layer_norm": "attention.output.LayerNorm",
    r"ffn\.lin1": "intermediate.dense",
    r"ffn\.lin2": "output.dense",
    r"output_layer_norm": "output.LayerNorm",
    r"^pre_classifier": "pooler.dense",
    # RoBERTa
    r"^classifier\.dense": "pooler.dense",
    r"^classifier\.out_proj": "classifier",
}


@dataclass(frozen=True)
class Checkpoint:
    config: dict[str, Any]
    weights: dict[str, np.ndarray]
    tokenizer: Tokenizer

    @classmethod
    def read(cls, folder: Path) -> Self:
        for needed in ("config.json", "model.safetensors"):
            if not (folder / needed).is_file():
                raise AggrexpError(
                    f"{folder} lacks {needed}. Name a model that was saved with safetensors."
                )
        config = json.loads((folder / "config.json").read_bytes())
        activation = config.get("hidden_act", config.get("activation", "gelu"))
        if config.get("model_type") not in _FAMILIES or activation != "gelu":
            raise AggrexpError(
                f"{folder} holds a model of type {config.get('model_type')!r} with {activation}. "
                f"An encoder must use gelu, and be one of: {', '.join(_FAMILIES)}."
            )
        stored = load_file(folder / "model.safetensors")
        weights = {_bert_name(name): array.astype(np.float32) for name, array in stored.items()}
        return cls(config, weights, _tokenizer(folder))

    @property
    def layers(self) -> int:
        return self.config.get("num_hidden_layers") or self.config["n_layers"]

    @property
    def attention_heads(self) -> int:
        return self.config.get("num_attention_heads") or self.config["n_heads"]

    def heads_in(self, layer: int) -> int:
        """Fewer than `attention_heads` where the layer was slimmed."""
        columns, width = self.weights[f"encoder.layer.{layer}.attention.self.key.weight"].shape
        return self.attention_heads * columns // width

    @property
    def labels(self) -> list[str]:
        """What its classifier scores, if it has one."""
        if "classifier.weight" not in self.weights:
            return []
        names = self.config.get("id2label", {})
        return [names.get(str(at), str(at)) for at in range(len(self.weights["classifier.weight"]))]

    @property
    def positions(self) -> np.ndarray:
        """What is added to a token's vector at each place in a sequence."""
        table = self.weights["embeddings.position_embeddings.weight"]
        if self.config["model_type"] in _COUNT_POSITIONS_AFTER_PADDING:
            table = table[self.config.get("pad_token_id", 1) + 1 :]
        if (types := self.weights.get("embeddings.token_type_embeddings.weight")) is not None:
            table = table + types[0]
        return table

    def pair(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """The weight and the bias of one part."""
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]


def _bert_name(name: str) -> str:
    for pattern, replacement in _BERT_NAME_OF.items():
        name = re.sub(pattern, replacement, name)
    return name


def _tokenizer(folder: Path) -> Tokenizer:
    if (folder / "tokenizer.json").is_file():
        return Tokenizer.from_file(str(folder / "tokenizer.json"))
    if not (folder / "vocab.txt").is_file():
        raise AggrexpError(f"{folder} lacks tokenizer.json. Save the model's tokenizer there too.")
    options = folder / "tokenizer_config.json"
    lowercase = not options.is_file() or json.loads(options.read_bytes()).get("do_lower_case", True)
    word_pieces = BertWordPieceTokenizer(str(folder / "vocab.txt"), lowercase=lowercase)
    return Tokenizer.from_str(word_pieces.to_str())
