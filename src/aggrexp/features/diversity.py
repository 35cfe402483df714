"""Diversity features (§4.3.6)."""

from aggrexp.features.comment import Comment, Feature, per_word
from aggrexp.text.dictionary import MAX_WORD_CHARS
from aggrexp.text.memo import Memo
from aggrexp.text.porter import stem


def _stem(word: str) -> str:
    return stem(word) if len(word) <= MAX_WORD_CHARS else word


_STEMS = Memo(_stem)


def _distinct_stems(comment: Comment) -> int:
    return len({_STEMS[word.text.lower()] for word in comment.words})


FEATURES = [
    Feature(11, "type_to_token_ratio", "Distinct Porter stems / words", per_word(_distinct_stems)),
    Feature(
        26,
        "pos_type_ratio",
        "Distinct tags, those of punctuation included / words",
        per_word(lambda c: len(c.tags)),
        needs_tags=True,
    ),
]
