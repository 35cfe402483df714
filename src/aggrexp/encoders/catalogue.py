"""The pretrained encoders that have a short name. Any other BERT goes by its hub name or folder."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from aggrexp.errors import AggrexpError

GENERAL = "toxic-bert"
"""The encoder whose own classifier is the general detector, slimmed for speed."""
FULL_GENERAL = "toxic-bert-full"
MULTILINGUAL = "multilingual-minilm"
_HUB_NAME = re.compile(r"\w[\w.-]*/[\w.-]+")


@dataclass(frozen=True)
class Encoder:
    source: str
    """A repository on Hugging Face, or a folder."""
    revision: str | None = None
    layer: int | None = None
    """The layer whose mean is the vector; by default the last."""
    lower_layer: int | None = None
    """Another layer, whose mean is joined to that one at no further cost."""
    serving_ms: float = 40.0
    """A fixed estimate per comment; by default that of a BERT of the usual size."""
    english_only: bool = False
    has_seen: tuple[str, ...] = ()
    """The built-in corpora that it was trained on, so that its scores there are not held out."""
    kept_units: Path | None = None
    """The file that says which of its heads and neurons stay, if it is slimmed."""


_TOXIC_BERT = Encoder(
    "unitary/toxic-bert",
    revision="4d6c22e74ba2fdd26bc4f7238f50766b045a0d94",
    layer=10,  # Layers 9 to 11 carry over about equally well; the last is too specialised.
    english_only=True,
    has_seen=("wiki",),
)
ENCODERS = {
    "minilm": Encoder(
        "sentence-transformers/all-MiniLM-L6-v2",
        revision="1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
        lower_layer=4,  # It knows more of a comment's tone, and the last more of its topic.
        serving_ms=5.0,
        english_only=True,
    ),
    GENERAL: replace(
        _TOXIC_BERT, serving_ms=26.0, kept_units=Path(__file__).with_name("toxic_bert_units.json")
    ),
    FULL_GENERAL: _TOXIC_BERT,
    MULTILINGUAL: Encoder(
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        revision="e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        layer=8,  # The last four are specialised for paraphrases, and carry over less well.
        serving_ms=7.0,
    ),
}


def encoder_named(name: str) -> Encoder:
    if name in ENCODERS:
        return ENCODERS[name]
    folder = Path(name).expanduser()
    if folder.is_dir():
        return Encoder(str(folder.resolve()))
    if _HUB_NAME.fullmatch(name) and not folder.parent.is_dir():
        return Encoder(name)
    raise AggrexpError(
        f"Unknown encoder {name!r}. Use one of: {', '.join(ENCODERS)}; a name on Hugging Face, "
        f"such as google-bert/bert-base-uncased; or a model's folder ({folder.resolve()} is none)."
    )


def check_encoders(names: Iterable[str]) -> None:
    """Each must be known, and have a short name of its own, as its vectors go by that."""
    named: dict[str, str] = {}
    for name in names:
        encoder_named(name)
        if (other := named.setdefault(short_name(name), name)) != name:
            raise AggrexpError(
                f"The encoders {other} and {name} are both called {short_name(name)}. "
                "Rename a folder, or take one out of finals.encoders."
            )


def short_name(name: str) -> str:
    """Safe as the name of a folder, and in the name of a run's parameter."""
    return re.sub(r"[^\w.-]+", "-", Path(name).name)
