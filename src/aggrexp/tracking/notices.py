"""The licence notices of all that a registered model carries: code, word lists and networks."""

import re
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from aggrexp.encoders.catalogue import ENCODERS
from aggrexp.paths import shipped

NOTICES = "NOTICES.txt"
LICENCE = shipped("conf").with_name("LICENSE")

_WORD_LISTS = ("better-profanity", "vaderSentiment")
_LICENCE_FILE = re.compile(r"(?i)LICEN[CS]E|NOTICE|COPYING")
_LICENCE_IN_CARD = re.compile(r"(?m)^license:\s*(?:-\s+)?[\"']?([\w.+-]+)")
_TEXTS = Path(__file__).with_name("licence_texts")


def notices(detector: Path) -> str:
    """The notices for a folder that `save_detector` wrote, and for our code beside it."""
    parts = _parts(detector)
    return "\n\n".join(f"{title}\n{'=' * len(title)}\n\n{text.strip()}\n" for title, text in parts)


def _parts(detector: Path) -> Iterator[tuple[str, str]]:
    yield "aggrexp: the code, and its own word lists", _read(LICENCE)
    if (detector / "lexicons.json").is_file():
        for package in _WORD_LISTS:
            yield f"{package}: a built-in word list, unless you replaced it", _of_package(package)
    if (detector / "spacy").is_dir():
        yield "The spaCy model", _of_folder(detector / "spacy")
    for folder in sorted(detector.glob("encoders/*")):
        source = ENCODERS[folder.name].source if folder.name in ENCODERS else folder.name
        yield f"The encoder {source}, changed for speed", _of_folder(folder)
    for config in sorted(detector.glob("members/**/config.json")):
        yield "The network that was fine-tuned (neural.transformer)", _of_folder(config.parent)
    for manifest in sorted(detector.glob("members/**/encoder.json")):
        title = "The encoder whose top layers were changed by fine-tuning (finals.fine_tune)"
        yield title, _of_folder(manifest.parent)


def _of_package(name: str) -> str:
    files = [file for file in metadata.files(name) or () if _LICENCE_FILE.match(file.name)]
    return "\n\n".join(_read(Path(file.locate())) for file in files)


def _of_folder(folder: Path) -> str:
    """Its own licence files, or else the licence that its model card names."""
    files = [f for f in sorted(folder.iterdir()) if f.is_file() and _LICENCE_FILE.match(f.name)]
    if files:
        return "\n\n".join(map(_read, files))
    card = folder / "README.md"
    named = _LICENCE_IN_CARD.search(_read(card)) if card.is_file() else None
    if named is None:
        return "Its files name no licence. Check its source before you pass this model on."
    licence = named[1]
    text = _TEXTS / f"{licence.lower()}.txt"
    statement = f"Its model card names the licence {licence}."
    return f"{statement}\n\n{_read(text)}" if text.is_file() else statement


def _read(file: Path) -> str:
    return file.read_text(encoding="utf-8", errors="replace")
