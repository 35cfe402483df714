"""Reading the built-in word lists and a user's own."""

import codecs
import importlib.util
import math
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from aggrexp.errors import AggrexpError
from aggrexp.paths import shipped
from aggrexp.text.characters import plain

MAX_LIST_BYTES = 50_000_000
STRONG_VALENCE = 2.0  # on VADER's scale, from -4 to 4

_MPQA_FIELD = re.compile(r"\b(type|word1|priorpolarity)=(\S+)")
_SIGNS = {"positive": 1, "negative": -1, "weakneg": -1, "strongneg": -1}


def key(word: str) -> str:
    """The form in which lists hold a word."""
    return word.lower().replace("-", "")


def read_blacklist(blacklist: Path | None, allowed: Path | None) -> set[str]:
    """A user's allowed words add to ours, or allowing one word would blacklist identity words."""
    words = read_words("blacklist", blacklist)
    if blacklist is None:
        words |= read_words("blacklist", _inside("better_profanity", "profanity_wordlist.txt"))
        words -= read_words("allowed", None)
    return words - read_words("allowed", allowed) if allowed else words


def read_words(name: str, file: Path | None) -> set[str]:
    file = file or shipped("lexicons") / f"{name}.txt"
    words = set()
    for number, line in list_lines(name, file):
        if re.search(r"[\t;]|,\S|,$", line):
            raise _fault(name, file, f"has several columns on line {number}. Put one word a line")
        words.add(" ".join(key(line).rstrip(".").split()))
    words.discard("")
    if not words and name != "allowed":
        raise _fault(name, file, "has no words. Put one word a line")
    return words


def read_subjectivity(file: Path | None) -> dict[str, float]:
    """Each word's signed strength: 0.5 if weak, 1 if strong, 0 if neutral or both."""
    return _read_strengths(file) if file else dict(_built_in_strengths())


@cache
def _built_in_strengths() -> dict[str, float]:
    return _read_strengths(_inside("vaderSentiment", "vader_lexicon.txt"))


def _read_strengths(file: Path) -> dict[str, float]:
    strengths: dict[str, float] = {}
    for number, line in list_lines("subjectivity", file):
        try:
            word, strength = _mpqa_entry(line) if "word1=" in line else _vader_entry(line)
        except (KeyError, ValueError) as error:
            raise _fault(
                "subjectivity",
                file,
                f"cannot be read at line {number}. Use MPQA's .tff format, "
                "or a word, a tab and a number on each line",
            ) from error
        # MPQA lists a word once for each part of speech; its strongest reading stands.
        strengths[key(word)] = max(strength, strengths.get(key(word), 0.0), key=abs)
    if not strengths:
        raise _fault("subjectivity", file, "has no words. Name another file")
    return strengths


def _mpqa_entry(line: str) -> tuple[str, float]:
    fields = dict(_MPQA_FIELD.findall(line))
    size = 1.0 if fields["type"] == "strongsubj" else 0.5
    return fields["word1"], size * _SIGNS.get(fields["priorpolarity"], 0)


def _vader_entry(line: str) -> tuple[str, float]:
    word, number, *_ = line.split("\t")
    valence = float(number)
    if not math.isfinite(valence):
        raise ValueError(number)
    size = 1.0 if abs(valence) >= STRONG_VALENCE else 0.5
    return word.strip(), math.copysign(size, valence) if valence else 0.0


def list_lines(name: str, file: Path) -> Iterator[tuple[int, str]]:
    try:
        if file.stat().st_size > MAX_LIST_BYTES:
            raise _fault(name, file, "is over 50 MB. Name a shorter list")
        content = file.read_bytes()
        wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = content.decode("utf-16" if wide else "utf-8-sig")
    except OSError as error:
        raise _fault(name, file, f"cannot be read: {error.strerror}. Check the path") from error
    except UnicodeDecodeError as error:
        raise _fault(name, file, "is not UTF-8 text. Save it as UTF-8") from error
    if "\0" in text:
        raise _fault(name, file, "is not UTF-8 text. Save it as UTF-8")
    for number, line in enumerate(map(str.strip, plain(text).splitlines()), start=1):
        if line and not line.startswith("#"):
            yield number, line


def _inside(package: str, name: str) -> Path:
    spec = importlib.util.find_spec(package)
    if spec is None or spec.origin is None:
        raise AggrexpError(f"The built-in word lists need the package {package}. Install it.")
    return Path(spec.origin).with_name(name)


def _fault(name: str, file: Path, problem: str) -> AggrexpError:
    return AggrexpError(f"The word list {file.absolute()} (text.lexicons.{name}) {problem}.")
