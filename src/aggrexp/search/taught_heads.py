"""The heads that we add to the general detector: taught by sentences, then shown the corpus.

Taught by a few hundred sentences alone, a head takes much of a real site's banter for abuse. Its
floor would then be overruled, and the plain cases lost with it. So each head also learns from the
comments that it finds suspect, and gives way just where their labels speak against it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from aggrexp.blocks.kinds import EncoderBlock
from aggrexp.models.safeguards import (
    CERTAINLY_CALM,
    GROUP_ATTACK,
    PLAIN_INSULT,
    PLAIN_THREAT,
    Safeguards,
    Scored,
)
from aggrexp.models.solvers.joined import Joined, fit_joined_logistic
from aggrexp.search.workspace import Workspace
from aggrexp.text.comments import as_read
from aggrexp.text.teaching import attack_sentences, calm_sentences, filled

_C = 0.01
"""A strong penalty, as there are only a few hundred different sentences."""
_CALM_BESIDES = 100
"""Some talk of other things, without making threats or insults a rare class."""
_SUSPECT_FROM = -2.0
"""The logit from which a calm comment has something to teach."""
_WEIGHT_OF_A_COMMENT, _MOST_COMMENTS = 0.3, 1500
"""Beside a sentence's weight of 1. More would drown what the sentences teach."""


@dataclass(frozen=True, eq=False)
class Lesson:
    """The general detector's rows for one head's sentences, and which of them it is to flag."""

    rows: np.ndarray
    labels: np.ndarray

    def fit(self, comments: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Weights and a bias, from the sentences and these rows of comments."""
        mean, spread = self.rows.mean(axis=0), self.rows.std(axis=0) + 1e-9
        standard = (np.vstack([self.rows, comments]) - mean) / spread
        counts = np.r_[np.ones(len(self.rows)), np.full(len(comments), _WEIGHT_OF_A_COMMENT)]
        weights, bias = fit_joined_logistic(
            Joined([standard], [1.0]), np.r_[self.labels, labels], _C * counts, tolerance=1e-5
        )
        weights /= spread
        return np.append(weights, bias - weights @ mean)


@dataclass(frozen=True, eq=False)
class Teacher:
    work: Workspace
    general: str

    def from_sentences(self) -> dict[str, tuple[float, ...]]:
        return {
            head: tuple(lesson.fit(lesson.rows[:0], lesson.labels[:0]).tolist())
            for head, lesson in self._lessons.items()
        }

    def shown_the_corpus(self, safeguards: Safeguards, scored: Scored) -> tuple[Safeguards, Scored]:
        """The heads that have learnt from `scored`, and its rows as they score them out of fold.

        `scored` holds the development rows, with the logits of the heads `from_sentences`.
        """
        work, examined = self.work, np.flatnonzero(scored.examined)
        if not len(examined):
            return safeguards, scored
        split, owners = work.data.split, scored.owners[examined]
        comments = split.dev[owners]
        spans = zip(comments, (scored.spans[row] for row in examined), strict=True)
        rows = self._encoded([work.comments[at][span.start : span.end] for at, span in spans])
        labels, folds = work.data.labels[comments], split.dev_folds[owners]
        shuffled = np.random.default_rng(work.data.settings.seed).permutation(len(rows))

        heads, taught = scored.heads.copy(), {}
        for head, lesson in self._lessons.items():
            column = safeguards.heads.index(head)
            logits = scored.heads[examined, column]
            is_telling = logits > np.where(labels, 0, _SUSPECT_FROM)
            telling = shuffled[is_telling[shuffled]][:_MOST_COMMENTS]
            taught[head] = tuple(lesson.fit(rows[telling], labels[telling]).tolist())
            for fold in np.unique(folds):
                others = telling[folds[telling] != fold]
                *weights, bias = lesson.fit(rows[others], labels[others])
                has_a_say = (folds == fold) & (logits > CERTAINLY_CALM)
                heads[examined[has_a_say], column] = rows[has_a_say] @ np.array(weights) + bias
        return safeguards.changed(taught=taught), replace(scored, heads=heads)

    @cached_property
    def _lessons(self) -> dict[str, Lesson]:
        calm = calm_sentences(self.work.data.settings.text.lexicons.calm)
        sentences = {
            GROUP_ATTACK: (attack_sentences(), calm),
            PLAIN_THREAT: (filled("threats"), [*filled("not-threats"), *calm[:_CALM_BESIDES]]),
            PLAIN_INSULT: (filled("insults"), [*filled("not-insults"), *calm[:_CALM_BESIDES]]),
        }
        lessons = {}
        for head, (examples, others) in sentences.items():
            rows = self._encoded(as_read([*examples, *others])).astype(float)
            lessons[head] = Lesson(rows, np.arange(len(rows)) < len(examples))
        return lessons

    def _encoded(self, texts: Sequence[str]) -> np.ndarray:
        assert self.work.reader
        block = EncoderBlock(name=self.general, refined=True)
        return block.raw(self.work.reader.read(list(texts), [block]))
