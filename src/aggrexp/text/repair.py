"""Undoing one word's disguise: leetspeak, look-alike letters, masks and lengthening."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice, product
from typing import NamedTuple

from aggrexp.text.characters import latin, without_accents
from aggrexp.text.dictionary import MAX_WORD_CHARS
from aggrexp.text.lexicons import Lexicons
from aggrexp.text.words import QUANTITY

MAX_SHORTENINGS = 8

_LEET = [str.maketrans("0123456789@$!", f"o{one}reasbtbgasi") for one in "il"]
_LENGTHENED = re.compile(r"([a-z])\1\1", re.I | re.A)
_RUN = re.compile(r"(([a-z])\2+)", re.I | re.A)
_MASKED = re.compile(r"[a-z]+(?:\*+[a-z]+)+", re.I | re.A)
_NAME = re.compile(r"@.*|[A-Z]+\d+|\d*[a-z]\d+|\d\D\D|..")  # mentions, `PS4`, `1v1`, `4WD`, `u2`
_ABBREVIATION = re.compile(r"www|[A-Z]{3}|[MCLXVI]+|[lxv]+iii|iii")


class Repair(NamedTuple):
    word: str
    lengthened: bool = False


def is_known(word: str, lexicons: Lexicons) -> bool:
    """Whether a word is a real one. Abbreviations are not, or most short strings would be."""
    return (
        lexicons.is_slang(word)
        or lexicons.in_dictionary(word.lower())
        or (len(word) > 4 and lexicons.in_dictionary(word.capitalize()))
    )


def repair(word: str, lexicons: Lexicons) -> Repair:
    if word.isascii() and word.isalpha():
        return _shorten(word, lexicons)
    if not any(map(str.isalpha, word)) or QUANTITY.fullmatch(word):
        return Repair(word)
    if len(word) <= MAX_WORD_CHARS and _MASKED.fullmatch(word):
        return Repair(_unmask(word, lexicons))
    readings = [_shorten(reading, lexicons) for reading in _readings(word)]
    for reading in readings:
        if reading.word in lexicons.blacklist:
            return reading
    # Names, accented words and other scripts are innocent unless they spell an insult.
    if not _NAME.fullmatch(word) and latin(word).isascii() and re.search("[A-Za-z]", word):
        for reading in readings:
            if is_known(reading.word, lexicons):
                return reading
    return Repair(word)


def edit_distance(word: str, repaired: str) -> int:
    """Levenshtein's. NLTK has one, but importing it would add a second to every start."""
    letters = iter(word)
    if all(letter in letters for letter in repaired):
        return len(word) - len(repaired)
    row = list(range(len(repaired) + 1))
    for i, old in enumerate(word, start=1):
        above, row = row, [i]
        for j, new in enumerate(repaired):
            row.append(min(above[j] + (old != new), above[j + 1] + 1, row[j] + 1))
    return row[-1]


def _readings(word: str) -> list[str]:
    letters = word if word.isascii() else latin(without_accents(word))
    readings = dict.fromkeys(_cased(letters.translate(table), like=word) for table in _LEET)
    return [reading for reading in readings if reading.isascii() and reading.isalpha()]


def _unmask(word: str, lexicons: Lexicons) -> str:
    entries = lexicons.memo(_blacklisted_like)[f"{word[0]}{word[-1]}".lower()]
    fitting = [
        entry
        for entry in entries
        if len(entry) == len(word)
        and all(seen in ("*", letter) for seen, letter in zip(word.lower(), entry, strict=True))
    ]
    return _cased(fitting[0], like=word) if fitting else word


def _blacklisted_like(ends: str, lexicons: Lexicons) -> list[str]:
    """Entries with this first and last letter. Roots that the list repeats most come first."""
    entries = sorted(filter(str.isalpha, lexicons.blacklist.entries))
    roots = Counter(entry[:4] for entry in entries)
    return sorted(
        (entry for entry in entries if entry[0] + entry[-1] == ends),
        key=lambda entry: (not lexicons.in_dictionary(entry), -roots[entry[:4]]),
    )


def _cased(letters: str, like: str) -> str:
    return letters.upper() if like.isupper() and sum(map(str.isalpha, like)) > 1 else letters


def _shorten(word: str, lexicons: Lexicons) -> Repair:
    if (
        not _LENGTHENED.search(word)
        or _ABBREVIATION.fullmatch(word)
        or lexicons.is_slang(word)
        or lexicons.in_dictionary(word)
    ):
        return Repair(word)
    if len(set(word.lower())) == 1:
        return Repair(word[0], lengthened=True)
    forms = list(_shortenings(word))
    insults = (form for form in forms if form in lexicons.blacklist)
    known = (form for form in forms if lexicons.is_slang(form) or lexicons.in_dictionary(form))
    return Repair(next(chain(insults, known, forms)), lengthened=True)


def _shortenings(word: str) -> Iterator[str]:
    """The word with two copies or one of each repeated letter: all twos first, all ones last."""
    runs = len(_RUN.findall(word))
    for counts in [*islice(product((2, 1), repeat=runs), MAX_SHORTENINGS), (1,) * runs]:
        copies = iter(counts)
        yield _RUN.sub(lambda run: run[0][: next(copies)], word)  # noqa: B023
