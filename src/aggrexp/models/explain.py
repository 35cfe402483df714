"""Reasons for a score, found by asking the model itself what it would say without each part."""

import re
from collections.abc import Sequence
from math import ceil
from typing import TYPE_CHECKING, Any

import numpy as np

from aggrexp.blocks.base import Inputs
from aggrexp.models.safeguards import Scored

if TYPE_CHECKING:
    from aggrexp.models.detector import Detector

_WORD = re.compile(r"\S+")
_EDGES = re.compile(r"^[.,;:\"'()\[\]]+|[.,;:!?\"'()\[\]]+$")
_LONGEST_NAME = 60  # in characters
_MOST_WORDS, _PARTS = 80, 8
"""Beyond so many words, the comment is cut into parts, and only the weightiest are searched."""
_SHOWN = 5
_NOTICEABLE = 0.005  # in log-odds


def explain(detector: Detector, one: Any) -> dict[str, Any]:
    """Effects in log-odds; a positive one pushed the comment towards aggressive."""
    reasons: dict[str, Any] = {"passage": None, "words": [], "features": []}
    by_recipe = True
    if detector.safeguards:
        scored = detector.scored(one)
        final = scored.floored(detector.safeguards)
        row = _telling_row(scored, final)
        by_recipe = bool(scored.examined[row]) and final[row] == scored.log_odds[row]
        if row:
            start, end, *_ = scored.spans[row]
            reasons["passage"] = passage = one[0][start:end]
            # Without its only word a passage would be empty, which says nothing of that word.
            one = [passage] if len(passage.split()) > 1 else one
    if detector.reader:
        reasons["words"] = _word_effects(detector, one[0])
    if detector.typical and by_recipe:
        reasons["features"] = _feature_effects(detector, detector.read(one))
    return reasons


def _telling_row(scored: Scored, final: np.ndarray) -> int:
    """The passage that set the score, or else a long comment's most suspect one; 0 for none."""
    if final.argmax() > 0 or len(final) == 1 or scored.spans[0].is_brief:
        return int(final.argmax())
    return 1 + int(scored.screened[1:].argmax())


def _word_effects(detector: Detector, comment: str) -> list[dict[str, Any]]:
    score = detector.log_odds_of_checked([comment])[0]

    def effects(groups: Sequence[Sequence[re.Match[str]]]) -> np.ndarray:
        return score - detector.log_odds_of_checked(
            [_without(comment, each).strip() for each in groups]
        )

    words = list(_WORD.finditer(comment))
    suspects = words
    # A long comment is narrowed down part by part, as a try per word would take quadratic time.
    while len(suspects) > _MOST_WORDS:
        size = ceil(len(suspects) / _PARTS)
        parts = [suspects[start : start + size] for start in range(0, len(suspects), size)]
        moved = effects(parts)
        kept = {*np.argsort(-np.abs(moved), kind="stable")[:2], moved.argmax()}
        suspects = [word for at in sorted(kept) for word in parts[at]]
    uses: dict[str, list[re.Match[str]]] = {word_name(word[0]): [] for word in suspects}
    for word in words:
        uses.get(word_name(word[0]), []).append(word)
    moved = effects(list(uses.values()))
    return _strongest([{"word": name} for name in uses], moved)


def _feature_effects(detector: Detector, inputs: Inputs) -> list[dict[str, Any]]:
    names, score = list(detector.typical), detector.score(inputs)[0]
    values = inputs["features"].iloc[0]
    repeated = np.zeros(len(names), int)
    variants = inputs["features"].iloc[repeated].reset_index(drop=True)
    for row, name in enumerate(names):
        variants.loc[row, name] = detector.typical[name]
    changed = {"features": variants}
    scores = detector.score_raw(
        lambda block: block.raw(changed) if block.features else block.raw(inputs)[repeated]
    )
    return _strongest([{"feature": n, "value": float(values[n])} for n in names], score - scores)


def word_name(word: str) -> str:
    """How an explanation names it."""
    start = word[:_LONGEST_NAME]
    return (_EDGES.sub("", start) or start).lower()


def _without(comment: str, words: Sequence[re.Match[str]]) -> str:
    """Each word takes the blank after it along."""
    starts = [0, *(word.end() for word in words)]
    ends = [*(word.start() for word in words), len(comment)]
    first, *others = (comment[start:end] for start, end in zip(starts, ends, strict=True))
    return first + "".join(part.removeprefix(" ") for part in others)


def _strongest(parts: list[dict[str, Any]], effects: np.ndarray) -> list[dict[str, Any]]:
    return [
        parts[at] | {"effect": round(float(effects[at]), 3)}
        for at in np.argsort(-np.abs(effects), kind="stable")[:_SHOWN]
        if abs(effects[at]) >= _NOTICEABLE
    ]
