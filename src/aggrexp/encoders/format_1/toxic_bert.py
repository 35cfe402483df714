"""toxic-bert's six logits, followed by the mean of a late layer."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from tokenizers import BertWordPieceTokenizer
from transformers import BertForSequenceClassification

from aggrexp.batching import even_parts
from aggrexp.encoders.torch_runtime import best_device, quiet_loading, torch_threads
from aggrexp.encoders.windows import equal_length_batches

WINDOW = 126
# Layers 9 to 11 carry over to other tasks about equally well; the last is too specialised.
LAYER = 10
_BATCH_TOKENS = 1024
_COMMENTS_AT_ONCE = 4096


class TorchToxicBert:
    def __init__(self, folder: Path) -> None:
        self.labels: list[str] = []
        self.tokenizer = BertWordPieceTokenizer(str(folder / "vocab.txt"), lowercase=True)
        self.start, self.end = self.tokenizer.encode("").ids
        with quiet_loading():
            network = BertForSequenceClassification.from_pretrained(
                folder, local_files_only=True, use_safetensors=True
            )
        self.network: torch.nn.Module = network
        self.network.to(best_device()).eval()

    def encode(self, comments: Sequence[str], threads: int) -> np.ndarray:
        starts = range(0, len(comments), _COMMENTS_AT_ONCE)
        with torch_threads(threads), torch.inference_mode():
            return np.vstack([self._some(comments[at : at + _COMMENTS_AT_ONCE]) for at in starts])

    def _some(self, comments: Sequence[str]) -> np.ndarray:
        tokenized = (self.tokenizer.encode(text, add_special_tokens=False) for text in comments)
        cut = [even_parts(tokens.ids, WINDOW) for tokens in tokenized]
        rows = [[self.start, *window, self.end] for parts in cut for window in parts]
        read: dict[int, tuple[np.ndarray, np.ndarray]] = {}
        for batch in equal_length_batches([len(row) for row in rows], _BATCH_TOKENS):
            ids = torch.tensor([rows[at] for at in batch], device=best_device())
            output = self.network(ids, output_hidden_states=True)
            layer = output.hidden_states[LAYER].mean(1).cpu().numpy()
            read.update(
                zip(batch, zip(output.logits.cpu().numpy(), layer, strict=True), strict=True)
            )
        logits, layers = map(np.array, zip(*(read[at] for at in range(len(rows))), strict=True))
        firsts = np.cumsum([0, *map(len, cut[:-1])])
        # Windows count by their odds of being toxic, so calm ones do not drown a rude one.
        odds = np.exp(logits[:, :1])
        pooled = np.add.reduceat(layers * odds, firsts) / np.add.reduceat(odds, firsts)
        return np.hstack([np.maximum.reduceat(logits, firsts), pooled])
