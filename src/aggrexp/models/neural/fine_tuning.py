"""Fine-tunes a Hugging Face encoder. A comment's score is that of its most aggressive window."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import torch
import transformers
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.nn.utils.rnn import pad_sequence

from aggrexp.batching import even_parts
from aggrexp.encoders.torch_runtime import best_device, in_half_precision, quiet_loading
from aggrexp.encoders.windows import equal_length_batches
from aggrexp.errors import AggrexpError
from aggrexp.models.neural import fitting

WINDOW = 128
_BATCH_ROWS = 16
_SCORING_TOKENS = 2048
# 2e-5 at the usual width of 768; narrower networks need, and bear, larger steps.
_RATE_TIMES_WIDTH = 2e-5 * 768

Window = list[int]


class TransformerScorer:
    requirements: ClassVar[tuple[str, ...]] = ("torch", "transformers")

    def __init__(self, network: Any, tokenizer: Any) -> None:
        self.network = network.eval()
        self.tokenizer = tokenizer

    def score(self, X: Sequence[str]) -> np.ndarray:
        """The log-odds of each comment."""
        return np.array([scores.max() for scores in self._window_scores(self._cut(X))], float)

    def save(self, folder: Path) -> None:
        with quiet_loading():
            self.network.save_pretrained(folder)
            self.tokenizer.save_pretrained(folder)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(*_pretrained(str(folder), local_files_only=True, use_safetensors=True))

    def _cut(self, comments: Sequence[str]) -> list[list[Window]]:
        """Each comment's windows, between the marks that this model expects."""
        probe = self.tokenizer("a", return_special_tokens_mask=True)
        marks, is_mark = probe["input_ids"], probe["special_tokens_mask"]
        start, end = marks[: is_mark.index(0)], marks[len(marks) - is_mark[::-1].index(0) :]
        # RoBERTa and its kin reserve two positions.
        positions = getattr(self.network.config, "max_position_embeddings", 0) - 2
        size = min(WINDOW, positions if positions > 0 else WINDOW) - len(start) - len(end)
        tokenized = (
            self.tokenizer.encode(text, add_special_tokens=False, verbose=False)
            for text in comments
        )
        return [[[*start, *window, *end] for window in even_parts(ids, size)] for ids in tokenized]

    def _logits(self, batch: list[Window]) -> torch.Tensor:
        rows = [torch.tensor(window) for window in batch]
        ids = pad_sequence(rows, True, self.tokenizer.pad_token_id or 0).to(self.network.device)
        mask = pad_sequence([torch.ones_like(row) for row in rows], True).to(ids.device)
        return self.network(input_ids=ids, attention_mask=mask).logits[:, 0].float()

    def _window_scores(self, comments: list[list[Window]]) -> list[np.ndarray]:
        # A scorer sent back by a worker arrives on the CPU.
        self.network.to(best_device())
        flat = [window for comment in comments for window in comment]
        scores = np.empty(len(flat))
        with torch.no_grad():
            for batch in equal_length_batches([len(window) for window in flat], _SCORING_TOKENS):
                scores[batch] = self._logits([flat[at] for at in batch]).cpu().numpy()
        return np.split(scores, np.cumsum([len(comment) for comment in comments], dtype=int))[:-1]

    def _top_window(self, comment: list[Window]) -> Window:
        """The only window that the gradient of a maximum reaches."""
        return comment[self._window_scores([comment])[0].argmax() if len(comment) > 1 else 0]


def fit_transformer(
    texts: Sequence[str],
    y: np.ndarray,
    *,
    model: str,
    seed: int,
    epochs: int,
    patience: int,
    balance: bool,
) -> TransformerScorer:
    """`model` is a name on Hugging Face, or a folder."""
    texts, y, device = list(texts), np.asarray(y), best_device()
    with fitting.seeded(seed) as random:
        scorer = TransformerScorer(*_pretrained(model, num_labels=1, ignore_mismatched_sizes=True))
        network, cut = scorer.network.to(device), scorer._cut(texts)
        train, aside = fitting.set_aside(y, random)
        rows = fitting.repeat_rare(train, y, random) if balance else train
        size = fitting.batch_size(len(rows), _BATCH_ROWS)
        lengths = np.array([len(comment[0]) for comment in cut])
        steps = epochs * -(-len(rows) // size)
        rate = _RATE_TIMES_WIDTH / network.config.hidden_size
        optimizer = torch.optim.AdamW(network.parameters(), rate, fused=True)
        schedule = transformers.get_linear_schedule_with_warmup(optimizer, steps // 10, steps)

        def one_pass() -> None:
            batches = fitting.length_batches(random.permutation(rows), lengths, size, size * WINDOW)
            random.shuffle(batches)
            for batch in batches:
                chosen = [scorer._top_window(cut[row]) for row in batch]
                with in_half_precision(device):
                    logits = scorer._logits(chosen)
                targets = torch.tensor(y[batch], dtype=torch.float32, device=device)
                optimizer.zero_grad()
                binary_cross_entropy_with_logits(logits, targets).backward()
                torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
                optimizer.step()
                schedule.step()

        texts_aside = [texts[row] for row in aside]
        fitting.train_until_stale(
            network, one_pass, lambda: scorer.score(texts_aside), y[aside], epochs, patience
        )
    network.cpu()
    return scorer


def _pretrained(model: str, local_files_only: bool = False, **options: Any) -> tuple[Any, Any]:
    folder = Path(model).expanduser()
    source = str(folder) if folder.is_dir() else model
    common: dict[str, Any] = {"trust_remote_code": False, "local_files_only": local_files_only}
    try:
        with quiet_loading():
            network = transformers.AutoModelForSequenceClassification.from_pretrained(
                source, dtype=torch.float32, **common, **options
            )
            return network, transformers.AutoTokenizer.from_pretrained(source, **common)
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise AggrexpError(
            f"Cannot load the transformer {model!r} ({cause}). Set neural.transformer to an "
            "encoder on Hugging Face or to its folder; one that needs its own code is not run."
        ) from error
