"""The kinds of block. A new one is one class here."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from aggrexp.blocks.base import KINDS, Block, Inputs, Size
from aggrexp.blocks.reader import Reader
from aggrexp.blocks.scaling import Standardized, UnitRange
from aggrexp.blocks.stored import Stored
from aggrexp.blocks.terms import TfIdf, Vocabulary
from aggrexp.cache import digest
from aggrexp.encoders.catalogue import encoder_named, short_name
from aggrexp.encoders.fetching import encoder_version, fetch_encoder
from aggrexp.encoders.loading import open_encoder
from aggrexp.features.ngrams import Counts, count_characters, count_tokens, count_words
from aggrexp.features.preprocessing import PREPROCESSINGS, components_for, preprocess
from aggrexp.features.table import FEATURE_NAMES, compute_features, needs_tagger
from aggrexp.features.tokens import Tokens
from aggrexp.paths import code_digest
from aggrexp.text.language import ENGLISH
from aggrexp.text.parse import Parses, parse_comments
from aggrexp.text.spacy_model import model_folder, model_version


def block_from(stored: Block | dict[str, Any]) -> Block:
    return stored if isinstance(stored, Block) else KINDS[stored["kind"]](**stored)


class FeatureBlock(Block):
    """Some of the thesis's features: the top of the ranking `name`, or without one a fixed set."""

    kind: str = "features"
    start_weight = 0.5

    @property
    def label(self) -> str:
        return f"{self.name or 'all'}-{len(self.features)}"

    @property
    def run_params(self) -> dict[str, str]:
        return {"ranking": self.name} if self.name else {}

    def read(self, sharing: Sequence[Self], comments: list[str], reader: Reader) -> pd.DataFrame:
        def version() -> str:
            return digest(reader.version, code_digest("text", "features"))

        # In a search, a fold's own ranking may pick any of the features.
        names = FEATURE_NAMES if reader.cache else feature_names(sharing)
        context = reader.lexicons, reader.spacy_model, names
        rows = reader.per_comment(_feature_rows, context, comments, "Features", version)
        return pd.DataFrame(_stacked(rows, np.float64), columns=pd.Index(names, dtype=object))

    def raw(self, inputs: Inputs) -> np.ndarray:
        table = inputs[self.source]
        return table.to_numpy(float)[:, [*map(table.columns.get_loc, self.features)]]

    def fit(self, raw: np.ndarray, labels: np.ndarray) -> Stored:
        return Standardized.fit(raw, logarithm=True) if self.refined else UnitRange.fit(raw)

    def size(self, raw: np.ndarray) -> Size:
        distinct, total = column_counts(raw).sum(axis=0)
        return raw.shape[1], distinct, total

    def serving_ms(self, sharing: Sequence[Self]) -> float:
        names = feature_names(sharing)
        return 0.2 + 0.002 * len(names) + (2 if needs_tagger(names) else 0)

    def requirements(self) -> list[str]:
        return ["spacy"] if needs_tagger(self.features) else []

    def bundle(self, reader: Reader, folder: Path) -> None:
        if needs_tagger(self.features):
            _bundle_spacy(reader, folder)


class _TermBlock(Block):
    """Counts of terms, weighted by tf-idf."""

    def fit(self, raw: Counts, labels: np.ndarray) -> Stored:
        return TfIdf.fit(raw, labels, min_comments=2, refined=self.refined)

    def size(self, raw: Counts) -> Size:
        uses = np.asarray(raw.matrix.sum(axis=0, dtype=float)).ravel()
        uses = uses if raw.pieces is None else raw.pieces.T @ uses
        distinct = int(np.count_nonzero(uses))
        return distinct, distinct, uses.sum()


class PreprocessingBlock(_TermBlock):
    """The tokens of the density paper's preprocessing `name`."""

    kind: str = "preprocessing"
    start_weight = 0.3

    @property
    def source(self) -> str:
        return "tokens"

    @property
    def run_params(self) -> dict[str, str]:
        return {"preprocessing": self.name}

    def read(self, sharing: Sequence[Self], comments: list[str], reader: Reader) -> Parses:
        def version() -> str:
            code = code_digest("text/parse.py", "text/pieces.py")
            return digest(model_version(reader.spacy_model), sorted(components), code)

        components = components_for(block.name for block in sharing)
        if components and reader.cache:
            components = components_for(PREPROCESSINGS)  # One cached parse serves them all.
        context = reader.spacy_model, components
        records = reader.per_comment(parse_comments, context, comments, "Parses", version)
        return Parses.from_records(records)

    def tokens(self, inputs: Inputs) -> Tokens:
        return preprocess(inputs[self.source], self.name, self.lowercase)

    def raw(self, inputs: Inputs) -> Any:
        return count_tokens(self.tokens(inputs))

    def fit(self, raw: Counts, labels: np.ndarray) -> Stored:
        if self.refined:
            return super().fit(raw, labels)
        return TfIdf.fit(raw, labels, min_comments=1, refined=False)  # as in the paper

    def serving_ms(self, sharing: Sequence[Self]) -> float:
        return 0.3 + 1.5 * len(components_for(block.name for block in sharing))

    def requirements(self) -> list[str]:
        return ["spacy"]

    def bundle(self, reader: Reader, folder: Path) -> None:
        _bundle_spacy(reader, folder)


class SequenceBlock(PreprocessingBlock):
    """The same tokens in their order, for the CNNs."""

    kind: str = "sequence"

    def raw(self, inputs: Inputs) -> Tokens:
        return self.tokens(inputs)

    def fit(self, raw: Any, labels: np.ndarray) -> Stored:
        return Vocabulary.fit(raw)

    def size(self, raw: Any) -> Size:
        return super().size(count_tokens(raw))


class _NgramBlock(_TermBlock):
    """N-grams of the normalised text."""

    always_joined = needs_joined_solver = True

    @property
    def source(self) -> str:
        return "n-grams"

    def read(self, sharing: Sequence[Self], comments: list[str], reader: Reader) -> Inputs:
        normalized = [reader.normalized(comment) for comment in comments]
        kinds = {block.kind: block for block in sharing}
        return {kind: block.count(normalized, reader.language) for kind, block in kinds.items()}

    def count(self, texts: list[str], language: str) -> Counts:
        raise NotImplementedError

    def raw(self, inputs: Inputs) -> Counts:
        return inputs[self.source][self.kind]

    def serving_ms(self, sharing: Sequence[Self]) -> float:
        return 0.08 * len({block.kind for block in sharing})


class WordBlock(_NgramBlock):
    kind: str = "words"
    start_weight = 0.6

    def count(self, texts: list[str], language: str) -> Counts:
        return count_words(texts, any_script=language != ENGLISH)


class CharacterBlock(_NgramBlock):
    kind: str = "characters"

    def count(self, texts: list[str], language: str) -> Counts:
        return count_characters(texts)


class EncoderBlock(Block):
    """The vector of the pretrained network `name`. A refined one reads through disguises."""

    kind: str = "encoder"
    start_weight = 0.6
    is_screened = in_background = True

    @property
    def label(self) -> str:
        return short_name(self.name)

    @property
    def source(self) -> str:
        return self.label

    @property
    def weight_name(self) -> str:
        return f"weight_{self.label}"

    def read(self, sharing: Sequence[Self], comments: list[str], reader: Reader) -> np.ndarray:
        def version() -> str:
            return encoder_version(self.name)

        if any(block.refined for block in sharing):
            comments = [reader.for_encoders(comment) for comment in comments]
        # A search has a worker on every core.
        threads = 1 if reader.cache else os.process_cpu_count()
        context = self.name, reader.encoder_folders.get(self.label), threads or 1
        rows = reader.per_comment(_vector_rows, context, comments, self.label, version)
        return _stacked(rows, np.float32)

    def fit(self, raw: np.ndarray, labels: np.ndarray) -> Stored:
        return Standardized.fit(raw, logarithm=False)

    def size(self, raw: np.ndarray) -> Size:
        return raw.shape[1], 0, 0  # Its numbers are all distinct, so their density says nothing.

    def serving_ms(self, sharing: Sequence[Self]) -> float:
        return encoder_named(self.name).serving_ms

    def requirements(self) -> list[str]:
        return ["onnxruntime", "tokenizers", "cachetools", "pyarrow"]

    def bundle(self, reader: Reader, folder: Path) -> None:
        if not (copy := folder / "encoders" / self.label).exists():
            shutil.copytree(self.folder(reader), copy)

    def folder(self, reader: Reader) -> Path:
        return reader.encoder_folders.get(self.label) or fetch_encoder(self.name)


@dataclass(frozen=True, eq=False)
class RawText(Stored):
    def transform(self, comments: np.ndarray) -> list[str]:
        return list(comments)


class TextBlock(Block):
    """The comments themselves, for a classifier with a tokenizer of its own."""

    kind: str = "text"

    @property
    def family(self) -> str:
        return "tokens"

    def read(self, sharing: Sequence[Self], comments: list[str], reader: Reader) -> np.ndarray:
        return np.array(comments, object)

    def fit(self, raw: np.ndarray, labels: np.ndarray) -> Stored:
        return RawText()

    def size(self, raw: np.ndarray) -> Size:
        words = [word for comment in raw for word in comment.split()]
        return len(set(words)), len(set(words)), len(words)


class FineTunedBlock(TextBlock):
    """The comments without their disguises, for fine-tuning the encoder `name`."""

    kind: str = "fine-tuned"
    is_screened = True

    @property
    def label(self) -> str:
        return f"fine-tuned {short_name(self.name)}"

    @property
    def family(self) -> str:
        return self.label

    def read(self, sharing: Sequence[Self], comments: list[str], reader: Reader) -> np.ndarray:
        return np.array([reader.for_encoders(comment) for comment in comments], object)

    def size(self, raw: np.ndarray) -> Size:
        return 1, 0, 0  # the network's one score

    def serving_ms(self, sharing: Sequence[Self]) -> float:
        return encoder_named(self.name).serving_ms


def feature_names(blocks: Sequence[Block]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for block in blocks for name in block.features))


def column_counts(values: np.ndarray) -> np.ndarray:
    """For each column, its distinct non-zero values and its non-zero cells."""
    return np.array([(len(np.unique(c[c != 0])), np.count_nonzero(c)) for c in values.T])


def _bundle_spacy(reader: Reader, folder: Path) -> None:
    shutil.copytree(model_folder(reader.spacy_model), folder / "spacy", dirs_exist_ok=True)


def _feature_rows(context: tuple[Any, ...], comments: list[str]) -> list[bytes]:
    return [row.tobytes() for row in compute_features(comments, *context)]


def _vector_rows(context: tuple[Any, ...], comments: list[str]) -> list[bytes]:
    name, folder, threads = context
    encoder = open_encoder(folder or fetch_encoder(name))
    return [row.tobytes() for row in encoder.encode(comments, threads)]


def _stacked(rows: list[bytes], dtype: type) -> np.ndarray:
    return np.frombuffer(bytearray().join(rows), dtype).reshape(len(rows), -1)
