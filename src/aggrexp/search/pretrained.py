"""Which pretrained encoders a corpus gets, and what to say of them."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from aggrexp.blocks.kinds import EncoderBlock
from aggrexp.corpus.corpus import Corpus
from aggrexp.corpus.wiki import is_wiki
from aggrexp.encoders.catalogue import MULTILINGUAL, encoder_named
from aggrexp.encoders.fetching import encoder_labels, fetch_encoder
from aggrexp.errors import AggrexpError
from aggrexp.models.training import sample_classes
from aggrexp.progress import log
from aggrexp.search.data import Data
from aggrexp.search.metrics import rarer_class_size, roc_auc
from aggrexp.search.workspace import Workspace
from aggrexp.text.language import ENGLISH

_FEW_LABELS = 50
"""Of the rarer class. Picked comments lie near the threshold, so half of them count."""
_NEARLY_PERFECT = 0.98
"""A ROC AUC that people's disagreement rules out on comments that a network has not seen."""
_ROWS_FOR_DOUBTS = 150
"""Of each class, which gives such an AUC to about 0.01."""


def _warn(encoder: str, cause: str) -> None:
    log.warning("Going on without %s. %s", encoder, cause)


def available_encoders(work: Workspace, leave_out: Callable[[str, str], None] = _warn) -> list[str]:
    """Those that suit the corpus and can be fetched. `leave_out` is told of each other, and why."""
    finals = work.data.settings.finals
    if not (work.reader and finals.fusion):
        return []
    names = list(finals.encoders)
    if work.reader.language != ENGLISH:
        names = [MULTILINGUAL if encoder_named(name).english_only else name for name in names]
    available = []
    for name in dict.fromkeys(names):
        if was_trained_on(name, work.corpus):
            leave_out(name, f"It was trained on comments of {work.corpus.name}.")
            continue
        try:
            fetch_encoder(name)
            available.append(name)
        except AggrexpError as error:
            leave_out(name, str(error))
    return available


def was_trained_on(encoder: str, corpus: Corpus) -> bool:
    """By where the corpus came from, as a user's own file may have any name."""
    published = "wiki" if is_wiki(Path(corpus.source)) else corpus.source
    return published in encoder_named(encoder).has_seen


def has_few_labels(data: Data) -> bool:
    """Too few to show which finalist is best, or to tune one."""
    return rarer_class_size(data.labels[data.split.dev]) + data.picked / 2 < _FEW_LABELS


def doubts_about(encoders: Sequence[str], work: Workspace) -> Iterator[str]:
    """A warning for each general detector that seems to know these comments already."""
    labels, dev = work.data.labels, work.data.split.dev
    kept, _ = sample_classes(labels[dev], _ROWS_FOR_DOUBTS, work.data.settings.seed)
    rows = dev[kept]
    for name in filter(encoder_labels, encoders):
        assert work.reader
        block = EncoderBlock(name=name, refined=True)
        inputs = work.reader.read([work.comments[row] for row in rows], [block])
        heads = block.raw(inputs)[:, : len(encoder_labels(name))]
        auc = max(roc_auc(labels[rows], logits) for logits in heads.T)
        if auc >= _NEARLY_PERFECT:
            yield (
                f"{name} alone is nearly perfect here (ROC AUC {auc:.3f}). If it was trained on "
                "these comments, as toxic-bert was on Jigsaw's, the scores are not held out. "
                "To see them without it, add --set finals.encoders=minilm."
            )
