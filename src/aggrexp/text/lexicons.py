"""The word lists and the dictionary, as one value that travels to workers and into models."""

import hashlib
import json
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aggrexp.errors import AggrexpError
from aggrexp.progress import log
from aggrexp.text.dictionary import dictionary, dictionary_digest, enchant_loads
from aggrexp.text.memo import Memo
from aggrexp.text.word_lists import key, read_blacklist, read_subjectivity, read_words
from aggrexp.text.words import Word, split_words

if TYPE_CHECKING:
    from aggrexp.config import TextSettings

FORMAT = 1


class WordList:
    """Words and phrases to find in a comment, in any letter case."""

    def __init__(self, entries: Iterable[str]) -> None:
        self.entries = frozenset(entries)
        self._phrases: dict[str, list[list[str]]] = {}
        for entry in self.entries:
            if " " in entry and (keys := [key(word.spelling) for word in split_words(entry)]):
                self._phrases.setdefault(keys[0], []).append(keys)
        self._may_start = Memo(lambda word: self._has(word) or key(word) in self._phrases)

    def __contains__(self, word: str) -> bool:
        return key(word) in self.entries

    def find(self, words: Sequence[Word]) -> list[str]:
        """The text of each match. A phrase counts once, and so does a hyphenated word."""
        matches, end = [], 0
        for start in [i for i, word in enumerate(words) if self._may_start[word.spelling]]:
            if start >= end and (length := self._match_length(words, start)):
                end = start + length
                matches.append(" ".join(word.text for word in words[start:end]))
        return matches

    def _match_length(self, words: Sequence[Word], start: int) -> int:
        spelling = words[start].spelling
        lengths = [
            len(phrase)
            for phrase in self._phrases.get(key(spelling), [])
            if phrase == [key(word.spelling) for word in words[start : start + len(phrase)]]
        ]
        return max(lengths, default=int(words[start].kind != "address" and self._has(spelling)))

    def _has(self, word: str) -> bool:
        return word in self or ("-" in word and any(part in self for part in word.split("-")))


class Lexicons:
    """Holds the lists' contents, never their paths. Threads may share one."""

    def __init__(
        self,
        blacklist: Iterable[str],
        polite: Iterable[str],
        slang: Iterable[str],
        subjectivity: Mapping[str, float],
        engine: str = "auto",
    ) -> None:
        self.blacklist = WordList(blacklist)
        self.polite = WordList(polite)
        self.slang = frozenset(slang)
        self.subjectivity = dict(subjectivity)
        self._engine = engine
        self._memos: dict[object, Memo[Any]] = {}

    @classmethod
    def from_settings(cls, settings: TextSettings) -> Lexicons:
        if settings.dictionary == "enchant" and not enchant_loads():
            raise AggrexpError(
                "text.dictionary is enchant, but the Enchant library with its Hunspell provider "
                "does not load. Install it (Debian: libenchant-2-2), or set text.dictionary=auto."
            )
        files = settings.lexicons
        return cls(
            read_blacklist(files.blacklist, files.allowed),
            read_words("polite", files.polite),
            read_words("slang", files.slang),
            read_subjectivity(files.subjectivity),
            settings.dictionary,
        )

    @classmethod
    def load(cls, file: str | Path) -> Lexicons:
        try:
            return _from_json(Path(file).read_bytes())
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise AggrexpError(
                f"The word lists in {file} are missing or damaged ({error}). Train the model again."
            ) from error

    def save(self, file: str | Path) -> None:
        Path(file).write_bytes(self._to_json(self._engine))

    @cached_property
    def digest(self) -> str:
        """Of the lists and the dictionary's files. The engine changes no answer."""
        return hashlib.sha256(self._to_json("auto")).hexdigest()[:16]

    @cached_property
    def dictionary_engine(self) -> str:
        return "enchant" if self._engine != "spylls" and enchant_loads() else "spylls"

    def in_dictionary(self, word: str) -> bool:
        return dictionary(self.dictionary_engine)[word]

    def is_slang(self, word: str) -> bool:
        """The Urban Dictionary, which the slang list stands in for, has the swear words too."""
        return key(word) in self.slang or word in self.blacklist

    def memo[T](self, function: Callable[[str, Lexicons], T]) -> Memo[T]:
        """The remembered results of `function(word, self)`."""
        if function not in self._memos:
            self._memos[function] = Memo(lambda word: function(word, self))
        return self._memos[function]

    def __reduce__(self) -> tuple[Callable[[bytes], Lexicons], tuple[bytes]]:
        return _unpack, (self._packed,)

    @cached_property
    def _packed(self) -> bytes:
        return zlib.compress(self._to_json(self._engine))

    def _to_json(self, engine: str) -> bytes:
        content = {
            "format": FORMAT,
            "dictionary": dictionary_digest(),
            "engine": engine,
            "blacklist": sorted(self.blacklist.entries),
            "polite": sorted(self.polite.entries),
            "slang": sorted(self.slang),
            "subjectivity": dict(sorted(self.subjectivity.items())),
        }
        return json.dumps(content, separators=(",", ":")).encode()


def _from_json(source: bytes) -> Lexicons:
    stored = json.loads(source)
    if stored["format"] > FORMAT:
        raise AggrexpError("These word lists come from a newer aggrexp. Upgrade it to read them.")
    if stored["dictionary"] != dictionary_digest():
        log.warning("spylls has another dictionary than in training, so scores may differ.")
    return Lexicons(
        stored["blacklist"],
        stored["polite"],
        stored["slang"],
        stored["subjectivity"],
        stored["engine"],
    )


@lru_cache(maxsize=2)
def _unpack(packed: bytes) -> Lexicons:
    """A worker that is sent the same lists again keeps its warm memos."""
    return _from_json(zlib.decompress(packed))
