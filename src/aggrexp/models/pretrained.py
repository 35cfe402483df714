"""The general detector on its own, for a site that has no labels yet."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit

from aggrexp.batching import batches
from aggrexp.blocks.kinds import EncoderBlock
from aggrexp.blocks.reader import Reader
from aggrexp.config import load_settings
from aggrexp.encoders.catalogue import FULL_GENERAL
from aggrexp.encoders.fetching import encoder_labels
from aggrexp.encoders.loading import open_encoder
from aggrexp.models.detector import BATCH_CHARACTERS, Chooser, Detector
from aggrexp.models.recipe import Decision, Recipe
from aggrexp.models.safeguards import Safeguards, Stages
from aggrexp.text.alarms import Alarms
from aggrexp.text.language import ENGLISH
from aggrexp.text.lexicons import Lexicons

PRETRAINED = "pretrained"


class PretrainedDetector(Detector):
    """Its probability is that of the head `toxic`. It also gives a column for each head."""

    @classmethod
    def fetch(cls, encoder: str = FULL_GENERAL) -> Self:
        text = load_settings().text
        reader = Reader(Lexicons.from_settings(text), text.spacy_model)
        return cls._reading_with(reader, encoder, encoder_labels(encoder))

    @classmethod
    def carried_by(cls, model: Detector) -> Self | None:
        """From the copy of the encoder in a model's folder, if it has one. It needs no network."""
        if not (model.reader and model.general):
            return None
        (block,), reader = model.general, replace(model.reader, language=ENGLISH)
        assert isinstance(block, EncoderBlock)
        heads = tuple(open_encoder(block.folder(reader)).labels)
        return replace(cls._reading_with(reader, block.name, heads), keep=model.keep)

    @classmethod
    def _reading_with(cls, reader: Reader, encoder: str, heads: tuple[str, ...]) -> Self:
        alarms = Alarms.fit(reader.lexicons, None, [])
        return cls(
            recipe=Recipe(members=(), decision=Decision(weights=(), bias=0, threshold=0.5)),
            members=[],
            reader=reader,
            typical={},
            trained_on=np.empty(0, np.uint64),
            safeguards=Safeguards(alarms=alarms, general=encoder, heads=heads),
            languages=(ENGLISH,),
        )

    def predict(self, comments: Any) -> pd.DataFrame:
        assert self.safeguards
        columns = ["probability", *self.safeguards.heads]
        worst = [np.empty((0, len(columns)))]
        for scored in map(self.scored, batches(self.checked(comments), BATCH_CHARACTERS)):
            worst.append(scored.worst(np.column_stack([scored.log_odds, scored.heads])))
        index = comments.index if isinstance(comments, pd.Series | pd.DataFrame) else None
        scores = pd.DataFrame(expit(np.vstack(worst)), index, columns)
        scores.insert(0, "aggressive", scores["probability"] >= self.decision.threshold)
        return scores

    def stages(self, by: Chooser | None = None) -> Stages:
        assert self.safeguards
        (block,), heads = self.general, self.safeguards.heads

        def no_screen(texts: list[str], owners: np.ndarray) -> np.ndarray:
            """Alarms alone pick the passages. Of the others, long ones leave the least unread."""
            return np.log1p(list(map(len, texts))) / 10 - 10

        def examine(texts: list[str], owners: np.ndarray) -> np.ndarray:
            logits = block.raw(self.read(texts, [block]))[:, : len(heads)]
            return np.column_stack([logits[:, heads.index("toxic")], logits])

        return Stages(no_screen, examine)
