"""One corpus with the tools to read and fit it: what `featurize`, `select` and `train` work on."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from aggrexp.blocks.base import Block
from aggrexp.blocks.reader import Reader
from aggrexp.cache import CommentCache, digest
from aggrexp.config import Settings
from aggrexp.corpus.corpus import Corpus
from aggrexp.corpus.split import Split, make_split
from aggrexp.encoders.fetching import encoder_version
from aggrexp.search.data import Data
from aggrexp.search.runner import Runner
from aggrexp.text.comments import MAX_COMMENT_CHARS, as_read
from aggrexp.text.language import ENGLISH, corpus_language, corpus_languages
from aggrexp.text.lexicons import Lexicons
from aggrexp.text.teaching import ALL_CALM, attack_sentences, calm_sentences, filled
from aggrexp.text.word_lists import read_words
from aggrexp.workers import Workers, start_workers

METHOD_VERSION = 12
"""Raise it with any change to the code that can change a candidate's scores or the winner."""
_SENTENCES_PER_LABEL = 2
"""More teaching sentences than this would drown a few labels."""


@dataclass(frozen=True)
class Workspace:
    corpus: Corpus
    comments: list[str]
    data: Data
    """The labels, the split and the settings. `read` adds the inputs."""
    runner: Runner
    reader: Reader | None
    """None for a feature table."""
    languages: tuple[str, ...] = ()

    def read(self, blocks: Collection[Block]) -> Data:
        if self.reader is None:
            return replace(self.data, inputs={"features": self.corpus.features})
        comments, passed_on = (
            [text[:MAX_COMMENT_CHARS] for text in self.comments],
            self.data.passed_on,
        )
        if passed_on is None:
            return replace(self.data, inputs=self.reader.read(comments, blocks))
        inputs = self.reader.read(comments, [block for block in blocks if not block.is_screened])
        # A row that is not passed on is read as an empty comment, and is never used.
        comments = [text if is_on else "" for text, is_on in zip(comments, passed_on, strict=True)]
        inputs |= self.reader.read(comments, [block for block in blocks if block.is_screened])
        return replace(self.data, inputs=inputs)

    def until(self, deadline: float | None) -> Self:
        """The same, but starting no work after this time."""
        reader = self.reader
        if reader and reader.cache:
            reader = replace(reader, cache=replace(reader.cache, deadline=deadline))
        return replace(self, runner=replace(self.runner, deadline=deadline), reader=reader)

    def taught(self) -> Self:
        """The same, with the picked comments and the teaching sentences after the corpus's rows."""
        settings, picked, sentences = self.data.settings, self.corpus.picked, []
        if self.reader and self.reader.language == ENGLISH and settings.finals.teaching:
            labelled = len(self.data.split.dev) + len(picked)
            count = min(_SENTENCES_PER_LABEL * labelled, ALL_CALM)
            sentences = calm_sentences(settings.text.lexicons.calm, count)
        labels = np.r_[self.data.labels, picked.labels, np.zeros(len(sentences), bool)]
        data = replace(self.data, labels=labels, picked=len(picked), teaching=len(sentences))
        comments = [*self.comments, *as_read([*picked.texts, *sentences])]
        return replace(self, comments=comments, data=data)

    def some_rows(self, count: int = 2000) -> Any:
        """A seeded sample of the development rows, as a detector takes them."""
        random = np.random.default_rng(self.data.settings.seed)
        return self.corpus.at(random.permutation(self.data.split.dev)[:count])


@contextmanager
def open_workspace(
    corpus: Corpus, settings: Settings, pool: Workers | None = None, split: Split | None = None
) -> Iterator[Workspace]:
    """`pool` is for workers that outlast this workspace, as those of several labels do."""
    split = split or make_split(corpus, settings.folds, settings.seed)
    data, reader = Data({}, corpus.labels, split, settings), _reader(corpus, settings)
    comments: list[str] = []
    languages: tuple[str, ...] = (settings.language,)
    if reader:
        comments, language = as_read(corpus.texts), settings.language
        if language == "auto":
            language, languages = corpus_language(comments), corpus_languages(comments)
        reader = replace(reader, language=language)
    with nullcontext(pool) if pool else start_workers(settings.jobs, settings.scheduler) as workers:
        reader = replace(reader, cache=CommentCache(workers)) if reader else None
        yield Workspace(
            corpus, comments, data, Runner(workers), reader, languages if reader else ()
        )


def fingerprint(corpus: Corpus, settings: Settings) -> str:
    """Changes with anything that a result depends on."""
    resources = []
    if reader := _reader(corpus, settings):
        files = settings.text.lexicons
        resources = [reader.version, *map(encoder_version, settings.finals.encoders)]
        resources += [*calm_sentences(files.calm), *attack_sentences()]
        for name in ("threats", "not-threats", "insults", "not-insults"):
            resources += filled(name)
        resources += [*sorted(read_words("hostile", files.hostile))]
    return digest(corpus.digest, settings.decisive(), METHOD_VERSION, *resources)


def _reader(corpus: Corpus, settings: Settings) -> Reader | None:
    if corpus.texts is None:
        return None
    return Reader(Lexicons.from_settings(settings.text), settings.text.spacy_model)
