"""Where the shipped files and the user's cache are."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import platformdirs

from aggrexp.errors import AggrexpError

PACKAGE = Path(__file__).parent


def shipped(folder: str) -> Path:
    """`conf` or `lexicons`: inside an installed package, at the top of a checkout."""
    installed = PACKAGE / folder
    return installed if installed.is_dir() else PACKAGE.parents[1] / folder


def cache_folder(name: str) -> Path:
    """A folder of the cache. It holds users' text, so only its owner can enter it."""
    root = os.environ.get("AGGREXP_CACHE") or platformdirs.user_cache_dir("aggrexp")
    folder = Path(root).expanduser() / name
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.chmod(0o700)
    return folder


@cache
def code_digest(*parts: str) -> str:
    """A digest of the source in these parts of the package, so that no edit meets a stale cache."""
    roots = [PACKAGE / part for part in parts] or [PACKAGE]
    files = sorted(file for root in roots for file in [root, *root.rglob("*.py")] if file.is_file())
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft to write; it takes the place of `path` only once it is whole."""
    if not path.parent.is_dir() or path.is_dir():
        raise AggrexpError(f"Cannot write {path.resolve()}. Name a file in a folder that exists.")
    draft = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
