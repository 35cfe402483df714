"""The tools that reading needs, and the reading of comments for a set of blocks."""

import re
import threading
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from aggrexp.blocks.base import Block, Inputs, by_source
from aggrexp.cache import CommentCache, digest
from aggrexp.text.characters import plain
from aggrexp.text.chat import spelt_out
from aggrexp.text.language import ENGLISH
from aggrexp.text.lexicons import Lexicons
from aggrexp.text.normalize import normalize
from aggrexp.text.passages import LONGEST_EXAMINED
from aggrexp.text.spacy_model import model_version
from aggrexp.text.symbols import without_emoji

_SPACY_IS_NOT_THREAD_SAFE = threading.Lock()
_LINK = re.compile(r"(?:https?://|www\.)[\w.-]+/[^\s),\x7f-\U0010ffff]*")
_ADDRESSEES = re.compile(r"^(?:@\w+\s+)+")
_RUN_OF_MARKS = re.compile(r"([^\w\s]|_)\1{3,}")


@dataclass(frozen=True)
class Reader:
    """Reading learns nothing from the corpus, so what it finds for a comment can be kept."""

    lexicons: Lexicons
    spacy_model: str
    encoder_folders: Mapping[str, Path] = field(default_factory=dict)
    language: str = ENGLISH
    reads_chat: bool = True
    """Whether emoji, hashtags and masks are spelt out. Models of format 1 learnt without that."""
    cache: CommentCache | None = None
    """A search has one. A finished model reads in its own process, and keeps nothing."""

    @property
    def version(self) -> str:
        """Changes with the word lists and the spaCy model."""
        return digest(self.lexicons.digest, model_version(self.spacy_model))

    def normalized(self, comment: str) -> str:
        """Undoing disguises takes an English dictionary, so other languages go without.

        They have no teaching sentences either, to show that naming a person is no attack. So the
        names that a reply starts with are dropped.
        """
        if self.language == ENGLISH:
            text = spelt_out(comment, self.lexicons) if self.reads_chat else comment
            return normalize(text, self.lexicons).text
        return _ADDRESSEES.sub("@ ", plain(comment))

    def for_encoders(self, comment: str) -> str:
        """Normalised if a word is disguised, and without what costs tokens but says nothing."""
        comment = comment[:LONGEST_EXAMINED]
        if self.language == ENGLISH:
            # The English encoders know no emoji.
            comment = without_emoji(spelt_out(comment, self.lexicons))
            found = normalize(comment, self.lexicons)
            text = found.text if found.spaced_words or found.corrected_words else plain(comment)
        else:
            text = self.normalized(comment)
        return _RUN_OF_MARKS.sub(r"\1\1\1", _LINK.sub("http", text)).strip('" ')

    def read(self, comments: list[str], blocks: Collection[Block]) -> Inputs:
        """Do the work that these blocks need, once for all that share it."""
        inputs, started = {}, {}
        sources = sorted(by_source(blocks).items(), key=lambda each: not each[1][0].in_background)
        with ThreadPoolExecutor(1) as background:
            for source, sharing in sources:
                if sharing[0].in_background and not self.cache:
                    started[source] = background.submit(sharing[0].read, sharing, comments, self)
                    continue
                uses_spacy = any("spacy" in block.requirements() for block in sharing)
                with _SPACY_IS_NOT_THREAD_SAFE if uses_spacy else nullcontext():
                    inputs[source] = sharing[0].read(sharing, comments, self)
        return inputs | {source: future.result() for source, future in started.items()}

    def per_comment(
        self,
        compute: Callable[[Any, list[str]], list[bytes]],
        context: object,
        comments: list[str],
        label: str,
        version: Callable[[], str],
    ) -> list[bytes]:
        """`compute(context, comments)`, through the cache if there is one."""
        if self.cache is None:
            return compute(context, comments)
        return self.cache.compute(compute, context, comments, label=label, version=version())
