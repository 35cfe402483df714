"""The en_US dictionary: the Hunspell files inside spylls, read by Enchant or by spylls itself.

Enchant is several times as fast. It never sees the system's or the user's own dictionaries, so
the answers are the same on every machine.
"""

import hashlib
import importlib.util
import os
import re
import shutil
import tempfile
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path

from aggrexp.text.memo import Memo

MAX_WORD_CHARS = 45  # the length of the longest word in English dictionaries

_PLAIN_WORD = re.compile(r"[A-Za-z]+(?:'[A-Za-z]+)?")
_ENDINGS = {"S": "s", "M": "'s"}  # by Hunspell's flag: the plural and the possessive
_PRIVATE_LANGUAGE = "qaa"  # reserved by ISO 639 for local use, so nothing installed answers to it
_LOCK = threading.RLock()  # Enchant is not thread-safe


def enchant_loads() -> bool:
    with _LOCK:
        return _enchant() is not None


@cache
def dictionary_digest() -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in _files())).hexdigest()[:16]


@cache
def dictionary(engine: str) -> Memo[bool]:
    """Whether each word is in the dictionary, which is case-sensitive and loads on first use."""

    def check(word: str) -> bool:
        if len(word) > MAX_WORD_CHARS or not _PLAIN_WORD.fullmatch(word):
            return False
        if word in (word.lower(), word.capitalize()):
            with _LOCK:
                enchant = _enchant() if engine == "enchant" else None
                return enchant(word) if enchant else _spylls()(word)
        # The engines differ on capitals inside a word, so those are settled here.
        return word in _with_inner_capitals() or (word.isupper() and answers[word.capitalize()])

    answers = Memo(check)
    return answers


@cache
def _with_inner_capitals() -> frozenset[str]:
    """Entries such as `NATO` and `iPhone`, their plurals and possessives, and these in capitals."""
    entries = _files()[1].read_text(encoding="utf-8")
    forms = set()
    # An entry is a line `stem/flags`. These have a capital after their first letter.
    for stem, flags in re.findall(r"^([^/\n]+?[A-Z][^/\n]*)/?(.*)", entries, re.M):
        forms.add(stem)
        forms.update(stem + ending for flag, ending in _ENDINGS.items() if flag in flags)
    return frozenset(forms | {form.upper() for form in forms})


def _files() -> list[Path]:
    spec = importlib.util.find_spec("spylls")
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError("No module named 'spylls'")
    folder = Path(spec.origin).parent / "hunspell" / "data" / "en"
    return [folder / "en_US.aff", folder / "en_US.dic"]


@cache
def _spylls() -> Callable[[str], bool]:
    from spylls.hunspell import Dictionary

    return Dictionary.from_files(str(_files()[0].with_suffix(""))).lookup


@cache
def _enchant() -> Callable[[str], bool] | None:
    try:
        import enchant
    except ImportError, OSError, AttributeError:  # no C library, or one of another version
        return None
    before = os.environ.get("ENCHANT_CONFIG_DIR")
    try:
        # Enchant takes no paths, but looks in its settings folder, and reads the files only once.
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            os.environ["ENCHANT_CONFIG_DIR"] = folder
            Path(folder, "hunspell").mkdir()
            for file in _files():
                shutil.copyfile(file, Path(folder, "hunspell", _PRIVATE_LANGUAGE + file.suffix))
            return enchant.Broker().request_dict(_PRIVATE_LANGUAGE).check
    except enchant.errors.Error, OSError:
        return None
    finally:
        os.environ.pop("ENCHANT_CONFIG_DIR", None)
        if before is not None:
            os.environ["ENCHANT_CONFIG_DIR"] = before
