"""What the words that moderators typed mean."""

from collections import defaultdict

import pandas as pd

from aggrexp.corpus.corpus import Corpus
from aggrexp.corpus.labels import NO_VERDICT
from aggrexp.corpus.meanings import meaning
from aggrexp.corpus.sheets.answers import Answer, Sheet
from aggrexp.corpus.sheets.layout import AGGRESSIVE, CALM, UNSURE
from aggrexp.corpus.values import BLANK, typed_words
from aggrexp.errors import AggrexpError
from aggrexp.tables.cells import keyword, quoted

Verdicts = dict[int, tuple[Answer, bool]]
"""By the key of each comment: an answer about it, and whether it is aggressive."""

_CHOICES = {AGGRESSIVE: True, CALM: False}
_NEVER_LABELS = {UNSURE, *BLANK}


def verdicts(sheet: Sheet, corpus: Corpus | None) -> Verdicts:
    """Several answers for one comment are merged by majority. A tie is aggressive."""
    own = _spellings(corpus) if corpus else {}
    ignored = typed_words(corpus.flags.get("ignore")) if corpus else set()
    votes: dict[int, list[bool]] = defaultdict(list)
    first: dict[int, Answer] = {}
    for answer in sheet.answers:
        word = keyword(answer.word)
        if word in _NEVER_LABELS | ignored or (NO_VERDICT.fullmatch(word) and word not in own):
            continue
        sides = {_CHOICES[word]} if word in _CHOICES else {own.get(word), meaning(word)} - {None}
        if len(sides) != 1:
            fault = "means the opposite in this corpus" if sides else "is not a label"
            raise AggrexpError(
                f"Row {answer.row} of {sheet.path} has the answer {quoted(answer.word)}, which "
                f"{fault}. Write {AGGRESSIVE}, {CALM} or {UNSURE}, or leave it blank."
            )
        votes[answer.key].append(sides == {True})
        first.setdefault(answer.key, answer)
    return {key: (first[key], 2 * sum(said) >= len(said)) for key, said in votes.items()}


def _spellings(corpus: Corpus) -> dict[str, bool]:
    """The values of the corpus's own label column, with the side that each one is on."""
    if corpus.label not in corpus.table.columns:
        return {}
    words = corpus.table[corpus.label].map(keyword).to_numpy()
    shares = pd.Series(corpus.labels).groupby(words).mean()
    return {str(word): bool(share) for word, share in shares.items() if share in (0, 1)}
