"""Decides which comments and passages a screen passes on."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from aggrexp.models.band import EVERYTHING, Band
from aggrexp.text.comments import MAX_COMMENT_CHARS
from aggrexp.text.passages import (
    LONGEST_EXAMINED,
    LONGEST_WITHOUT_PASSAGES,
    Span,
    passages,
    sentences,
)

if TYPE_CHECKING:
    from aggrexp.models.safeguards import Safeguards

_CHARACTERS_PER_PASSAGE, _FEWEST_PASSAGES, _MOST_PASSAGES = 500, 1, 24
"""How many of a comment's passages are examined for one reason."""
_TRIES_PER_PASSAGE = 2
"""Where abuse begins and ends is a guess, so a long comment gets more tries at its worst part."""


class Texts:
    """A row for each of some comments, in order, and then one for each of their passages.

    Of a short comment, only a hostile sentence is a passage.
    """

    def __init__(self, comments: Sequence[str], is_hostile: Callable[[str], bool]) -> None:
        self.lengths = np.array(list(map(len, comments)))
        rows = [
            (owner, Span(0, min(length, MAX_COMMENT_CHARS), length <= LONGEST_WITHOUT_PASSAGES))
            for owner, length in enumerate(self.lengths.tolist())
        ]
        for owner, text in enumerate(comments):
            hostile = [span for span in sentences(text) if is_hostile(text[span.start : span.end])]
            rows += [(owner, span) for span in passages(text) or hostile]
        self.owners = np.array([owner for owner, _ in rows])
        self.spans = [span for _, span in rows]
        self.is_fragment = np.array([span.is_fragment for span in self.spans])
        self.strings = [comments[owner][span.start : span.end] for owner, span in rows]

    def at(self, rows: np.ndarray) -> tuple[list[str], np.ndarray]:
        """These texts as far as they are examined, and the comment that each comes from."""
        return [self.strings[row][:LONGEST_EXAMINED] for row in rows], self.owners[rows]


class Triage:
    def __init__(
        self, texts: Texts, safeguards: Safeguards, normalized: Callable[[str], str]
    ) -> None:
        self._texts, self._safeguards, self._normalized = texts, safeguards, normalized

    def after_first_screen(self, screened: np.ndarray, band: Band) -> np.ndarray:
        """N-grams are quick to take a group's name for an attack, so they never settle that."""
        everything = np.ones(len(screened), bool)
        return self._passed_on(screened, band, among=everything, may_mistake_a_name=everything)

    def after_second_screen(self, screened: np.ndarray, band: Band, seen: np.ndarray) -> np.ndarray:
        """An encoder is too, in a brief text. A long one gives it more to go by."""
        is_brief = np.array([span.is_brief for span in self._texts.spans])
        return self._passed_on(screened, band, among=seen, may_mistake_a_name=is_brief)

    def _passed_on(
        self, screened: np.ndarray, band: Band, among: np.ndarray, may_mistake_a_name: np.ndarray
    ) -> np.ndarray:
        """Which of the rows `among` a screen with these log-odds cannot settle."""
        texts = self._texts
        count, lengths = len(texts.lengths), texts.lengths
        low, high = band.limits(np.array(list(map(len, texts.strings))))
        is_flagged = screened >= np.maximum(high, self._safeguards.flags_from)
        hostile, names_group = self._alarms_raised(is_flagged, among)
        names_group &= may_mistake_a_name
        # A screen may flag a whole comment, but not a passage: it has learnt from none.
        is_open = among & ~(is_flagged & ~names_group)[:count][texts.owners]
        reasons = [is_open & reason for reason in (screened > low, hostile, names_group)]

        passed_on = np.zeros(len(screened), bool)
        is_doubtful = np.any(reasons, axis=0)[:count]
        passed_on[:count] = is_doubtful & (lengths > 0)

        room = np.minimum(_FEWEST_PASSAGES + lengths // _CHARACTERS_PER_PASSAGE, _MOST_PASSAGES)
        tries = _TRIES_PER_PASSAGE * (room - _FEWEST_PASSAGES)
        if band == EVERYTHING:  # Such a screen cannot be trusted to find the worst few.
            room[:], tries[:] = _MOST_PASSAGES, 0
        # Each reason has a queue of its own, or calm sentences with one would crowd out the others.
        worst_first = count + np.argsort(-screened[count:], kind="stable")
        queues = [worst_first[reason[worst_first]] for reason in reasons]
        for queue in queues:
            sentences = queue[~texts.is_fragment[queue]]  # A fragment may cut an insult in two.
            passed_on[self._first_few(sentences, room, may_overlap=False)] = True
        passed_on[self._first_few(queues[0], tries, may_overlap=True)] = True
        return passed_on

    def _alarms_raised(self, is_flagged: np.ndarray, among: np.ndarray) -> np.ndarray:
        """Two rows: whether each text is hostile, and whether it names a group."""
        texts, alarms = self._texts, self._safeguards.alarms
        guards_groups = self._safeguards.guards_groups
        hostile, names_group = raised = np.zeros((2, len(among)), bool)
        for row in np.flatnonzero(among).tolist() if alarms.hostile else ():
            if is_flagged[row]:
                if row < len(texts.lengths):
                    names_group[row] = alarms.names_a_group(self._normalized(texts.strings[row]))
            elif texts.spans[row].is_brief:
                text = self._normalized(texts.strings[row])
                hostile[row] = alarms.is_hostile(text)
                names_group[row] = guards_groups and alarms.names_a_group(text)
        return raised

    def _first_few(self, queue: np.ndarray, room: np.ndarray, may_overlap: bool) -> list[int]:
        """Of each comment's passages in the queue, as many as it has room for."""
        owners, spans = self._texts.owners, self._texts.spans
        taken: dict[int, list[int]] = {}
        for row in queue.tolist():
            others = taken.setdefault(owners[row], [])
            if len(others) >= room[owners[row]]:
                continue
            if may_overlap or not any(spans[row].overlaps(spans[at]) for at in others):
                others.append(row)
        return [row for of_comment in taken.values() for row in of_comment]
