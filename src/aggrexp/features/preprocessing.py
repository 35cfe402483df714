"""The 68 preprocessings, each a view of one parse. `docs/preprocessings.md` defines them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import count
from typing import Literal

import numpy as np

from aggrexp.errors import AggrexpError
from aggrexp.features.tokens import JOINER, Spelling, Tokens
from aggrexp.text import parse
from aggrexp.text.parse import Parses


@dataclass(frozen=True)
class Recipe:
    unit: Literal["word", "lemma", "chunk", "dependency", "tag"]
    tags: Literal["joined", "separate"] | None = None
    entities: Literal["added", "replaced"] | None = None
    drop_stop_words: bool = False
    only_alphabetic: bool = False


STEMS = {
    "TOK": Recipe("word"),
    "TOKPOS": Recipe("word", tags="joined"),
    "TOKPOSS": Recipe("word", tags="separate"),
    "TOKNER": Recipe("word", entities="added"),
    "TOKNERR": Recipe("word", entities="replaced"),
    "LEM": Recipe("lemma"),
    "LEMPOS": Recipe("lemma", tags="joined"),
    "LEMPOSS": Recipe("lemma", tags="separate"),
    "LEMNER": Recipe("lemma", entities="added"),
    "LEMNERR": Recipe("lemma", entities="replaced"),
    "CHNK": Recipe("chunk"),
    "CHNKNER": Recipe("chunk", entities="added"),
    "CHNKNERR": Recipe("chunk", entities="replaced"),
    "DEP": Recipe("dependency"),
    "DEPNER": Recipe("dependency", entities="added"),
    "DEPNERR": Recipe("dependency", entities="replaced"),
    "POS": Recipe("tag"),
}
FILTERS = {
    "": (False, False),
    "STOP": (True, False),
    "ALPHA": (False, True),
    "STOPALPHA": (True, True),
}
PREPROCESSINGS = {
    stem + suffix: replace(recipe, drop_stop_words=stop, only_alphabetic=alpha)
    for stem, recipe in STEMS.items()
    for suffix, (stop, alpha) in FILTERS.items()
}
TAGS_ONLY = tuple(name for name, recipe in PREPROCESSINGS.items() if recipe.unit == "tag")

_COMPONENTS = {
    "lemma": parse.LEMMAS,
    "chunk": parse.TAGS,
    "dependency": parse.RELATIONS,
    "tag": parse.TAGS,
}


def components_for(names: Iterable[str]) -> frozenset[str]:
    """The fewest spaCy components that give these preprocessings."""
    needed: set[str] = set()
    for recipe in map(_recipe, names):
        needed.update(
            _COMPONENTS.get(recipe.unit, ()),
            parse.TAGS if recipe.tags else (),
            parse.ENTITIES if recipe.entities else (),
        )
    return frozenset(needed)


def preprocess(parses: Parses, name: str, lowercase: bool) -> Tokens:
    """One view of a parse made with at least `components_for([name])`."""
    recipe = _recipe(name)
    # `at` holds the position in the parse of each token of the view.
    wanted = parse.IS_ALPHA * recipe.only_alphabetic
    at = np.flatnonzero(parses.flags & (wanted | parse.IS_STOP * recipe.drop_stop_words) == wanted)

    text = {"lemma": parses.lemma, "tag": parses.tag}.get(recipe.unit, parses.word)
    if lowercase and recipe.unit != "tag":
        text = parses.lower[text]
    if recipe.entities == "replaced":
        text = np.where(parses.entity, parses.entity, text)
        at = at[_span_ends(parses, parse.CONTINUES_ENTITY, at)]
    kept, strings, parts = at, parses.strings, [text[at]]

    if recipe.unit == "chunk":
        ends = _span_ends(parses, parse.CONTINUES_CHUNK, at)
        strings, parts[0] = _merged(strings, parts[0], ends)
        at = at[ends]
    elif recipe.unit == "dependency":
        parts += [parses.relation[at], text[parses.head[at]]]
        if recipe.entities == "replaced":
            parts[1:] = [np.where(parses.entity[at], 0, part) for part in parts[1:]]
    if recipe.tags == "joined":
        parts.append(parses.tag[at])

    table = np.array(parts)
    if recipe.tags == "separate":
        at, table = _followed(at, table, at, parses.tag[at])
    if recipe.entities == "added":
        named = kept[parses.entity[kept] > 0]
        last = named[_span_ends(parses, parse.CONTINUES_ENTITY, named)]
        at, table = _followed(at, table, last, parses.entity[last])

    ids, firsts = _numbered(table, len(strings))
    return Tokens(ids, np.searchsorted(at, parses.offsets), Spelling(strings, table[:, firsts]))


def _recipe(name: str) -> Recipe:
    if not isinstance(name, str) or name not in PREPROCESSINGS:
        raise AggrexpError(
            f"Unknown preprocessing {name!r}. Use one of {', '.join(STEMS)}, "
            f"alone or followed by one of {', '.join(filter(None, FILTERS))}."
        )
    return PREPROCESSINGS[name]


def _span_ends(parses: Parses, continues: int, at: np.ndarray) -> np.ndarray:
    """Which of `at` are the last left of their span. Any other token is a span of its own."""
    span = np.cumsum(parses.flags & continues == 0)[at]
    return np.flatnonzero(np.diff(span, append=-1))


def _merged(
    strings: list[str], words: np.ndarray, ends: np.ndarray
) -> tuple[list[str], np.ndarray]:
    """Join each run of words up to an end. Returns the longer table of strings, and indexes."""
    index = defaultdict(count(len(strings)).__next__, zip(strings, count()))
    lengths = np.diff(ends, prepend=-1)
    merged, several = words[ends], lengths > 1
    spelt = np.array(strings, object)[words].tolist()
    merged[several] = [
        index[JOINER.join(spelt[end - length : end])]
        for end, length in zip((ends[several] + 1).tolist(), lengths[several].tolist(), strict=True)
    ]
    return list(index), merged


def _followed(
    at: np.ndarray, table: np.ndarray, after: np.ndarray, extra: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Put each extra token behind the token, or the chunk, that holds its position."""
    holders = np.searchsorted(at, after)
    columns = np.zeros((len(table), len(extra)), table.dtype)
    columns[0] = extra
    return np.insert(at, holders + 1, at[holders]), np.insert(table, holders + 1, columns, axis=1)


def _numbered(table: np.ndarray, n_strings: int) -> tuple[np.ndarray, np.ndarray]:
    """An id for each distinct column, and where each first occurs.

    Ids follow the order of the text, so they do not depend on what else the parse holds.
    """
    keys, n_keys = table[0], n_strings
    for part in table[1:]:
        distinct, keys = np.unique(keys.astype(np.int64) * n_strings + part, return_inverse=True)
        n_keys = len(distinct)
    first = np.full(n_keys, len(keys))
    np.minimum.at(first, keys, np.arange(len(keys)))
    firsts = np.sort(first[first < len(keys)])
    ids = np.empty(n_keys, np.int32)
    ids[keys[firsts]] = np.arange(len(firsts))
    return ids[keys], firsts
