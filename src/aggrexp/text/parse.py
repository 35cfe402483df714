"""One spaCy parse per comment, as a record for the cache and as flat arrays for a corpus."""

import struct
import threading
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from aggrexp.batching import batches
from aggrexp.text.pieces import pieces
from aggrexp.text.spacy_model import annotate, load_pipeline

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

# The components behind each annotation. Universal tags depend on the parser, which tells an
# auxiliary from a verb, and so do entities, which never cross the sentence ends that it sets.
RELATIONS = frozenset({"tok2vec", "parser"})
TAGS = RELATIONS | {"tagger", "attribute_ruler"}
LEMMAS = TAGS | {"lemmatizer"}
ENTITIES = RELATIONS | {"ner"}

# Bits of `Parses.flags`. The last two mark each token of a span after its first.
IS_STOP, IS_ALPHA, CONTINUES_ENTITY, CONTINUES_CHUNK = 1, 2, 4, 8

# A record is this header (tokens, bytes per number), a row of numbers per token, and its strings.
_HEADER = struct.Struct("<IB")
_STRING_COLUMNS = ["ORTH", "LEMMA", "POS", "DEP", "ENT_TYPE"]
# A row has those five strings, as indexes, then the token's head and its flags.
_HEAD, _FLAGS, _ROW_LENGTH = 5, 6, 7
_INSIDE_AN_ENTITY = 1  # spaCy's ENT_IOB for each token of an entity after its first

# The parser's memory grows with its batch.
_BATCH_CHARACTERS = 8_000
# spaCy keeps every new word, which makes it faster. Past this many it forgets the new ones.
_MAX_KEPT_WORDS = 50_000
# Pipelines are shared, and the end of one thread's memory zone would free another's words.
_LOCK = threading.Lock()


@dataclass(frozen=True, eq=False)
class Parses:
    """A corpus with an entry per token in each array. Comment i is `offsets[i]:offsets[i + 1]`.

    `word` to `entity` index `strings`, where 0 is the empty string: no such annotation.
    """

    strings: list[str]
    lower: np.ndarray  # for each string, the index of its lower-case form
    offsets: np.ndarray
    word: np.ndarray
    lemma: np.ndarray
    tag: np.ndarray
    relation: np.ndarray
    entity: np.ndarray
    head: np.ndarray  # the position of the token's head
    flags: np.ndarray

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def has(self, flag: int) -> np.ndarray:
        """For each token, whether this bit of its flags is set."""
        return (self.flags & flag) != 0

    @classmethod
    def from_records(cls, records: Iterable[bytes]) -> Self:
        """Join the comments' records, whose own lists of strings become one for the corpus."""
        records = list(records)
        offsets = np.cumsum([0, *(_HEADER.unpack_from(record)[0] for record in records)])
        columns = np.empty((_HEAD + 1, offsets[-1]), np.int32)
        flags = np.empty(offsets[-1], np.uint8)
        index = {"": 0}
        for record, start in zip(records, offsets.tolist(), strict=False):
            n_tokens, width = _HEADER.unpack_from(record)
            rows = np.frombuffer(record, f"<u{width}", _ROW_LENGTH * n_tokens, _HEADER.size)
            own_strings = record[_HEADER.size + rows.nbytes :].decode().split("\n")
            in_corpus = np.array([index.setdefault(string, len(index)) for string in own_strings])
            table, span = rows.reshape(n_tokens, _ROW_LENGTH).T, slice(start, start + n_tokens)
            columns[:_HEAD, span] = in_corpus[table[:_HEAD]]
            columns[_HEAD, span] = table[_HEAD] + np.int32(start)
            flags[span] = table[_FLAGS]
        lower = [index.setdefault(string.lower(), len(index)) for string in list(index)]
        # The strings that the line above added are their own lower-case forms.
        lower += range(len(lower), len(index))
        per_token = [*columns, flags]  # from `word` on, in the order of the fields
        return cls(list(index), np.array(lower, np.int32), offsets, *per_token)


def parse_comments(context: tuple[str, frozenset[str]], comments: list[str]) -> list[bytes]:
    """A record for each comment. `context` is the spaCy model and the components to run."""
    model, components = context
    records = []
    with _LOCK:
        nlp = load_pipeline(model, components)
        for batch in batches(comments, _BATCH_CHARACTERS):
            group = [list(pieces(comment)) for comment in batch]
            # The first words met are the common ones. Words met inside a zone are freed after it.
            full = len(nlp.vocab) > _MAX_KEPT_WORDS
            with nlp.memory_zone() if full else nullcontext():
                tables = iter(_tables(nlp, group, chunks=components.issuperset(TAGS)))
                records += [_record([next(tables) for _ in parts], nlp) for parts in group]
            if full and "lemmatizer" in components:  # its cache would outlive the freed words
                getattr(nlp.get_pipe("lemmatizer"), "cache", {}).clear()
    return records


def _tables(nlp: Language, comments: list[list[str]], chunks: bool) -> list[np.ndarray]:
    return [
        _table(doc, chunks)
        for batch in batches((piece for parts in comments for piece in parts), _BATCH_CHARACTERS)
        for doc in annotate(nlp, batch)
    ]


def _table(doc: Doc, chunks: bool) -> np.ndarray:
    """A row for each token of one piece, with spaCy's hashes for the strings."""
    table: np.ndarray = doc.to_array([*_STRING_COLUMNS, "HEAD", "IS_STOP", "IS_ALPHA", "ENT_IOB"])
    stop, alpha, entity_iob = table[:, _FLAGS:].T
    table[:, _FLAGS] = np.where(stop, IS_STOP, 0) | np.where(alpha, IS_ALPHA, 0)
    table[entity_iob == _INSIDE_AN_ENTITY, _FLAGS] |= CONTINUES_ENTITY
    if chunks:
        for chunk in doc.noun_chunks:
            table[chunk.start + 1 : chunk.end, _FLAGS] |= CONTINUES_CHUNK
    return table[:, :_ROW_LENGTH]


def _record(tables: list[np.ndarray], nlp: Language) -> bytes:
    """The record of one comment, from the tables of its pieces."""
    if not tables:
        return _HEADER.pack(0, 1)
    table = np.concatenate(tables)
    # spaCy gives a head as an unsigned distance. Adding the token's position makes that the
    # head's position, also where the distance is negative and so has wrapped around.
    table[:, _HEAD] += np.arange(len(table), dtype=np.uint64)
    hashes, table[:, :_HEAD] = np.unique(table[:, :_HEAD], return_inverse=True)
    strings = "\n".join(nlp.vocab.strings[key] for key in hashes.tolist()).replace(" ", "_")
    width = np.min_scalar_type(table.max()).itemsize
    return _HEADER.pack(len(table), width) + table.astype(f"<u{width}").tobytes() + strings.encode()
