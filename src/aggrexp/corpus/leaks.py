"""Finds a term or a length that gives the label away, such as a moderator's mark."""

import re
from collections import Counter
from dataclasses import dataclass
from importlib.resources import files

import numpy as np

from aggrexp.corpus.corpus import Corpus
from aggrexp.paths import shipped

_NEARLY_SEPARATES = 0.8
"""The correlation with the label. A mark on 80% of one of two equal classes has 0.82."""
_LEAST_CHI_SQUARED = 20  # Rows times the squared correlation; chance reaches it once in 100,000.
_FEWEST_OF_A_CLASS = 8
_MOST_OF_A_CLASS = 2000  # Terms are counted in a sample, so the time does not grow with the corpus.
_END_CHARACTERS = 500  # A long comment is read at its two ends, which is where marks are put.
_LONGEST_SOUGHT, _LONGEST_SHOWN = 3, 12  # In words and marks.
_TOKEN = re.compile(r"\w+|\S")

Phrase = tuple[str, ...]


@dataclass(frozen=True)
class Leak:
    """What alone nearly separates the classes, and the share of each class that has it."""

    aggressive_share: float
    calm_share: float
    term: str | None = None
    row: int | None = None
    """A row of the file that has the term."""
    length: int | None = None
    """In place of a term: the comments have more characters than this."""

    @property
    def sentence(self) -> str:
        """For the user's own screen, as it quotes the term."""
        if self.term is None:
            return self.stored_sentence
        return self._about_term(f"The term “{self.term}”")

    @property
    def stored_sentence(self) -> str:
        """For the tracking store, which holds no part of a comment."""
        if self.term is not None:
            return self._about_term(f"One term, found in row {self.row:,},")
        return (
            f"Length alone nearly separates the classes: {self._shares} are longer than "
            f"{self.length:,} characters. The scores will not hold on new comments unless those "
            "differ in the same way. Check that both classes were collected alike."
        )

    @property
    def _shares(self) -> str:
        return (
            f"{self.aggressive_share:.0%} of the aggressive comments and {self.calm_share:.0%} "
            "of the calm ones"
        )

    def _about_term(self, subject: str) -> str:
        return (
            f"{subject} alone nearly separates the classes: {self._shares} have it. If it is a "
            "mark that new comments will not carry, the scores will not hold. Remove it from "
            "the corpus."
        )


def find_leak(corpus: Corpus, rows: np.ndarray) -> Leak | None:
    """A term, or else a length, that nearly separates the classes among the positions `rows`."""
    aggressive, calm = rows[corpus.labels[rows]], rows[~corpus.labels[rows]]
    if corpus.texts is None or min(len(aggressive), len(calm)) < _FEWEST_OF_A_CLASS:
        return None
    return _term(corpus, aggressive, calm) or _length(corpus.texts, aggressive, calm)


def _strongest(shares: np.ndarray, aggressive: int, calm: int) -> int | None:
    """Which of several signs, if any, nearly separates classes of these sizes.

    `shares` has a row per sign: the share of the aggressive and of the calm rows that show it.
    """
    rate = aggressive / (aggressive + calm)
    of_aggressive, of_calm = shares.T
    overall = rate * of_aggressive + (1 - rate) * of_calm
    variance = np.maximum(overall * (1 - overall), 1e-12)
    # Matthews' correlation of the sign with the label.
    correlation = np.abs(of_aggressive - of_calm) * np.sqrt(rate * (1 - rate) / variance)
    needed = max(_NEARLY_SEPARATES, np.sqrt(_LEAST_CHI_SQUARED / (aggressive + calm)))
    return int(correlation.argmax()) if correlation.max(initial=0) >= needed else None


def _length(texts: list[str], aggressive: np.ndarray, calm: np.ndarray) -> Leak | None:
    lengths = np.array([len(text) for text in texts])
    cuts = np.unique(lengths)
    shares = np.column_stack(
        [
            1 - np.searchsorted(np.sort(lengths[side]), cuts, "right") / len(side)
            for side in (aggressive, calm)
        ]
    )
    best = _strongest(shares, len(aggressive), len(calm))
    if best is None:
        return None
    aggressive_share, calm_share = shares[best].tolist()
    return Leak(aggressive_share, calm_share, length=int(cuts[best]))


def _term(corpus: Corpus, aggressive: np.ndarray, calm: np.ndarray) -> Leak | None:
    samples = [_sample(corpus, side) for side in (aggressive, calm)]
    counts: list[Counter[Phrase]] = [Counter(), Counter()]
    for count, sample in zip(counts, samples, strict=True):
        for text in sample.values():
            count.update(_phrases(text))
    swear_words = _swear_words()
    common = {
        phrase
        for count, sample in zip(counts, samples, strict=True)
        for phrase, comments in count.items()
        if comments > len(sample) / 2 and swear_words.isdisjoint(phrase)
    }
    # Of phrases that are equally strong, the longest says most.
    phrases = sorted(common, key=lambda phrase: (-len("".join(phrase)), phrase))
    found = np.reshape([[count[phrase] for count in counts] for phrase in phrases], (-1, 2))
    shares = found / [len(sample) for sample in samples]
    best = _strongest(shares, len(aggressive), len(calm))
    if best is None:
        return None
    marked = samples[shares[best].argmax()]
    holders = {row: text for row, text in marked.items() if phrases[best] in _phrases(text)}
    term = _whole_mark(phrases[best], list(holders.values()))
    aggressive_share, calm_share = shares[best].tolist()
    return Leak(aggressive_share, calm_share, term=term, row=min(holders))


def _sample(corpus: Corpus, positions: np.ndarray) -> dict[int, str]:
    """Comments by their row in the file."""
    assert corpus.texts is not None
    sample = {}
    for at in np.random.default_rng(0).permutation(positions)[:_MOST_OF_A_CLASS]:
        text = corpus.texts[at]
        if len(text) > 2 * _END_CHARACTERS:
            text = f"{text[:_END_CHARACTERS]} {text[-_END_CHARACTERS:]}"
        sample[int(corpus.rows[at])] = text
    return sample


def _tokens(text: str) -> list[str]:
    return [token.lower() for token in _TOKEN.findall(text)]


def _phrases(text: str) -> set[Phrase]:
    tokens, phrases = _tokens(text), set[Phrase]()
    for size in range(1, _LONGEST_SOUGHT + 1):
        phrases.update(zip(*(tokens[start:] for start in range(size)), strict=False))
    return phrases


def _whole_mark(phrase: Phrase, texts: list[str]) -> str:
    """The phrase as the first text writes it, with the words around it that all of them share."""
    spaced = [f" {' '.join(_tokens(text))} " for text in texts]
    tokens = _tokens(texts[0])

    def is_shared(start: int, end: int) -> bool:
        wanted = f" {' '.join(tokens[start:end])} "
        return end - start <= _LONGEST_SHOWN and all(wanted in text for text in spaced)

    start = next(at for at in range(len(tokens)) if tuple(tokens[at : at + len(phrase)]) == phrase)
    end = start + len(phrase)
    while start > 0 and is_shared(start - 1, end):
        start -= 1
    while end < len(tokens) and is_shared(start, end + 1):
        end += 1
    spans = list(_TOKEN.finditer(texts[0]))
    written = " ".join(texts[0][spans[start].start() : spans[end - 1].end()].split())
    # A control character would act on the terminal, and an invisible one would show nothing.
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in written)


def _swear_words() -> set[str]:
    """These separate the classes honestly: new comments will have them too."""
    lists = (
        files("better_profanity") / "profanity_wordlist.txt",
        shipped("lexicons") / "blacklist.txt",
    )
    return {line.strip() for file in lists for line in file.read_text("utf-8").splitlines()}
