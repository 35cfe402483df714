"""The models whose opinions fill a review sheet."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from aggrexp.blocks.kinds import EncoderBlock
from aggrexp.blocks.reader import Reader
from aggrexp.models.member import FittedMember
from aggrexp.models.pretrained import PretrainedDetector
from aggrexp.models.recipe import Member
from aggrexp.search.data import WHOLE
from aggrexp.search.decision import fit_decision
from aggrexp.search.finalists import NGRAMS
from aggrexp.search.folds import fit_folds
from aggrexp.search.picking import Judge, LogOdds
from aggrexp.search.screening import screened
from aggrexp.search.workspace import Workspace
from aggrexp.text.comments import MAX_COMMENT_CHARS, as_read


@dataclass(frozen=True)
class Opinions:
    log_odds: np.ndarray
    """Of each development row, by a model that was not trained on it."""
    judge: Judge


def joined_member(encoders: Sequence[str]) -> Member:
    """N-grams and encoders in one logistic model, which is near the winner without any search."""
    vectors = [EncoderBlock(name=name, refined=True) for name in encoders]
    member = NGRAMS.changed(blocks=(*NGRAMS.blocks, *vectors))
    return member.with_params({block.weight_name: block.start_weight for block in vectors})


def fitted_opinions(work: Workspace, encoders: Sequence[str]) -> Opinions:
    """The n-grams glance at a pool, and the joined model examines it and the labels."""
    assert work.reader
    members = (NGRAMS, joined_member(encoders)) if encoders else (NGRAMS,)
    data = (screened(work) if encoders else work.taught()).read(members[-1].blocks)
    fitted, scores = fit_folds(work.runner, data, members)
    dev, reader = data.split.dev, work.reader

    def calibrated(at: int) -> tuple[np.ndarray, LogOdds]:
        column, settled = scores[dev][:, [at]], data.screened_at(dev)
        decision = fit_decision(column, data.labels[dev], data.settings.finals, settled)
        slope, bias = decision.weights[0], decision.bias
        return (
            decision.log_odds(column, settled),
            lambda texts: slope * _score(fitted[WHOLE][at], reader, texts) + bias,
        )

    (_, glance), (log_odds, examine) = calibrated(0), calibrated(-1)
    # N-grams alone are too weak to accuse a label. The joined model has not seen these rows.
    accused = np.isnan(scores[dev, -1]) & ((log_odds > 0) != data.labels[dev])
    if accused.any():
        log_odds[accused] = examine(work.corpus.at(dev[accused]))
    return Opinions(log_odds, Judge(glance, examine))


def pretrained_judge(reader: Reader) -> Judge:
    """The general detector, which first reads the comments with a hostile word or a group."""
    detector = replace(PretrainedDetector.fetch(), reader=reader)
    assert detector.safeguards
    alarms = detector.safeguards.alarms

    def glance(texts: list[str]) -> np.ndarray:
        return np.array([0 if alarms.ring(reader.normalized(t)) else -1 for t in _cut(texts)])

    return Judge(glance, detector.log_odds)


def _score(fitted: FittedMember, reader: Reader, texts: list[str]) -> np.ndarray:
    inputs = reader.read(_cut(texts), fitted.member.blocks)
    return fitted.score(lambda block: block.raw(inputs))


def _cut(texts: list[str]) -> list[str]:
    return [text[:MAX_COMMENT_CHARS] for text in as_read(texts)]
