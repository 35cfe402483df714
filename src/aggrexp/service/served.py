"""A loaded model, with the kinds of work that the service asks of it."""

from collections import ChainMap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import expit

from aggrexp.errors import AggrexpError
from aggrexp.models.detector import Detector
from aggrexp.models.policy import PUBLISH, REVIEW
from aggrexp.models.pretrained import PRETRAINED, PretrainedDetector
from aggrexp.models.safeguards import Stages, score_comments
from aggrexp.service.spans import Explanation, located
from aggrexp.steps.predict import LoadedModel, find_model

Scores = dict[str, float]
"""A comment's `probability`, and from the pretrained detector also each head's."""
_TRIAL = ["Nobody asked you, so keep your stuupid ideas to yourself."]


@dataclass(frozen=True)
class Unsettled:
    """A comment that the screen has passed on."""

    comment: str
    screened: dict[str, float]
    """The screen's log-odds for each text of its batch, passages included."""
    characters_to_examine: int


@dataclass(frozen=True, eq=False)
class ServedModel:
    detector: Detector
    facts: dict[str, Any]

    @classmethod
    def load(cls, uri: str) -> Self:
        """A detector opens its parts on first use, so this tries them all before any request."""
        loaded = find_model(uri)
        if loaded.detector.reader is None:
            raise AggrexpError(
                f"{loaded.uri} was trained on a feature table, so it cannot score comments. "
                "Serve it with `mlflow models serve`, or train on the comments themselves."
            )
        loaded.detector.read(_TRIAL, loaded.detector.blocks)
        loaded.detector.predict(_TRIAL)
        return cls(loaded.detector, loaded.facts)

    @property
    def is_pretrained(self) -> bool:
        return isinstance(self.detector, PretrainedDetector)

    @property
    def has_screen(self) -> bool:
        return self.detector.safeguards is not None and not self.is_pretrained

    def score(self, texts: list[str]) -> list[Scores]:
        if self.is_pretrained:
            return self.detector.predict(texts).to_dict("records")
        return _as_scores(self.detector.log_odds(texts))  # `predict`'s table takes a millisecond.

    def screen(self, texts: list[str]) -> Sequence[Scores | Unsettled]:
        """The first half of `score`, which is all that most comments need."""
        detector, safeguards = self.detector, self.detector.safeguards
        assert safeguards
        if detector.screen is None and not detector.general:
            return self.score(texts)  # All of the model is as cheap as a screen.
        comments, screen = detector.checked(texts), detector.stages().screen
        screened: dict[str, float] = {}
        to_examine = np.zeros(len(comments), int)

        def screen_and_keep(texts: list[str], owners: np.ndarray) -> np.ndarray:
            log_odds = screen(texts, owners)
            screened.update(zip(texts, log_odds, strict=True))
            return log_odds

        def put_off(texts: list[str], owners: np.ndarray) -> np.ndarray:
            np.add.at(to_examine, owners, [len(text) for text in texts])
            return np.zeros((len(texts), 1 + len(safeguards.heads)))

        found = self._through(comments, Stages(screen_and_keep, put_off))
        return [
            Unsettled(comment, screened, characters) if characters else scores
            for comment, characters, scores in zip(
                comments, to_examine.tolist(), found, strict=True
            )
        ]

    def examine(self, unsettled: list[Unsettled]) -> list[Scores]:
        """The second half of `score`."""
        screened = ChainMap(*(each.screened for each in unsettled))

        def as_screened(texts: list[str], owners: np.ndarray) -> np.ndarray:
            return np.array([screened[text] for text in texts])

        stages = self.detector.stages()._replace(screen=as_screened)
        return self._through([each.comment for each in unsettled], stages)

    def _through(self, comments: list[str], stages: Stages) -> list[Scores]:
        reader, safeguards = self.detector.reader, self.detector.safeguards
        assert reader and safeguards
        scored = score_comments(comments, safeguards, reader.normalized, stages)
        return _as_scores(scored.worst(scored.floored(safeguards)))

    def explain(self, texts: list[str]) -> list[Explanation]:
        read, reasons = self.detector.checked(texts), self.detector.explain(texts)
        return [located(*each) for each in zip(texts, read, reasons, strict=True)]

    def is_aggressive(self, probability: float) -> bool:
        return probability >= self.detector.decision.threshold

    def actions(self, probabilities: Sequence[float]) -> list[str]:
        """Without a policy nobody has said how sure hiding must be, so nothing is hidden."""
        if self.detector.policy:
            return self.detector.policy.actions(np.array(probabilities)).tolist()
        return [REVIEW if self.is_aggressive(each) else PUBLISH for each in probabilities]

    def carried_pretrained(self) -> ServedModel | None:
        """The pretrained detector, from the copy in this model's folder if there is one."""
        if self.is_pretrained:
            return self
        detector = PretrainedDetector.carried_by(self.detector)
        if detector is None:
            return None
        return ServedModel(detector, LoadedModel(detector, PRETRAINED, PRETRAINED).facts)


def _as_scores(log_odds: np.ndarray) -> list[Scores]:
    return [{"probability": probability} for probability in expit(log_odds).tolist()]
