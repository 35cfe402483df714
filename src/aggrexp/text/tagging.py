"""Penn tags for each sentence, from spaCy, in bounded time and memory."""

import re
import threading
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from itertools import accumulate, islice, pairwise
from typing import TYPE_CHECKING, NamedTuple

from aggrexp.batching import batches
from aggrexp.text.memo import Memo
from aggrexp.text.spacy_model import annotate, load_pipeline
from aggrexp.text.words import split_sentences

if TYPE_CHECKING:
    from spacy.language import Language

COMPONENTS = frozenset({"tok2vec", "tagger"})
# Small batches stay in the processor's cache, and reuse their memory.
BATCH_CHARS = 2_000
# spaCy keeps every new word, which makes it faster. Past this many strings it forgets them.
MAX_STRINGS = 250_000

# A longer run of non-space characters keeps its start, and its end with the punctuation.
_MAX_CHUNK_CHARS, _END_CHARS = 40, 5
_LONG_PUNCTUATION = re.compile(r"([\W_]{3})[\W_]+")
# The tagger's memory grows with a text, so a long one is cut at white space.
_PIECE = re.compile(r".{1,4000}(?:\s|\Z)", re.S)
_LOCK = threading.Lock()  # a memory zone belongs to the whole pipeline


class TaggedSentence(NamedTuple):
    text: str
    tags: list[str]


def tag_sentences(texts: Sequence[str], spacy_model: str) -> list[list[TaggedSentence]]:
    """The sentences of each normalised text. Each is tagged in the context of its neighbours."""
    nlp = load_pipeline(spacy_model, COMPONENTS)
    sentences = [split_sentences(text) for text in texts]
    shortened = [[_shorten(sentence) for sentence in group] for group in sentences]
    pieces = [_PIECE.findall("".join(group)) for group in shortened]
    tagged = _tag_pieces((piece for group in pieces for piece in group), nlp)
    results = []
    for originals, own_sentences, own_pieces in zip(sentences, shortened, pieces, strict=True):
        # spaCy reads pieces, so each tag finds its sentence by where its token starts in the text.
        starts: list[int] = []
        tags: list[str] = []
        offsets = accumulate(map(len, own_pieces), initial=0)
        for tokens, offset in zip(islice(tagged, len(own_pieces)), offsets, strict=False):
            starts += [offset + start for start, _ in tokens]
            tags += [tag for _, tag in tokens]
        bounds = [bisect_left(starts, at) for at in accumulate(map(len, own_sentences), initial=0)]
        spans = zip(originals, pairwise(bounds), strict=True)
        results.append([TaggedSentence(text, tags[first:last]) for text, (first, last) in spans])
    return results


def _tag_pieces(pieces: Iterable[str], nlp: Language) -> Iterator[list[tuple[int, str]]]:
    """For each piece, the offset and the tag of each token."""
    for batch in batches(pieces, BATCH_CHARS):
        strings = nlp.vocab.strings
        with _LOCK, nlp.memory_zone() if len(strings) > MAX_STRINGS else nullcontext():
            tagged = [
                [
                    (start, strings[tag])
                    for start, tag, is_space in doc.to_array(["IDX", "TAG", "IS_SPACE"]).tolist()
                    if not is_space
                ]
                for doc in annotate(nlp, batch)
            ]
        yield from tagged


def _shorten(sentence: str) -> str:
    """The sentence as spaCy gets it. One without a closing mark ends in a line break."""
    ending = " " if sentence[-1] in ".?!" else "\n"
    return " ".join([_SHORT_CHUNKS[chunk] for chunk in sentence.split()]) + ending


def _shorten_chunk(chunk: str) -> str:
    """spaCy's tokenizer takes quadratic time on a long run of non-space characters."""
    chunk = _LONG_PUNCTUATION.sub(r"\1", chunk)
    if len(chunk) <= _MAX_CHUNK_CHARS:
        return chunk
    return chunk[: _MAX_CHUNK_CHARS - _END_CHARS] + chunk[-_END_CHARS:]


_SHORT_CHUNKS = Memo(_shorten_chunk)
