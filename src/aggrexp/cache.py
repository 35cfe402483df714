"""A private cache on disk, with atomic writes and entries that prove themselves whole."""

import hashlib
import shutil
import sqlite3
import time
import zlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aggrexp.batching import batches
from aggrexp.errors import OutOfTime
from aggrexp.paths import cache_folder
from aggrexp.progress import log, progress_bar

if TYPE_CHECKING:
    from aggrexp.workers import Workers

_CHUNK_CHARACTERS = 40_000
_FEWEST_CHARACTERS, _CHUNKS_A_WORKER = 2000, 4
_WORTH_TELLING = 100  # comments
_DAMAGED = {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB}
UNUSED_DAYS = 30
_REBUILDABLE = ("comments", "journals", "shared", "downloads", "fine-tuned", "detectors")
"""The other folders hold downloaded models, which a machine that is offline could not replace."""


def digest(*parts: object) -> str:
    text = "\0".join(map(str, parts))
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=16).hexdigest()


class ByteStore:
    """Bytes by key in one SQLite file. A damaged entry, or file, reads as missing."""

    def __init__(self, file: Path) -> None:
        self.file = file

    def read(self, keys: Sequence[str]) -> dict[str, bytes]:
        def select(database: sqlite3.Connection) -> dict[str, bytes]:
            query = "SELECT value, checksum FROM entries WHERE key = ?"
            rows = ((key, database.execute(query, (key,)).fetchone()) for key in keys)
            return {
                key: row[0]
                for key, row in rows
                if row and isinstance(row[0], bytes) and zlib.crc32(row[0]) == row[1]
            }

        return self._transact(select)

    def write(self, entries: Mapping[str, bytes]) -> None:
        rows = [(key, value, zlib.crc32(value)) for key, value in entries.items()]
        self._transact(lambda db: db.executemany("REPLACE INTO entries VALUES (?, ?, ?)", rows))

    def _transact[T](self, work: Callable[[sqlite3.Connection], T], retry: bool = True) -> T:
        self.file.touch(mode=0o600)  # Its time of change is also how `prune` knows its last use.
        try:
            with closing(sqlite3.connect(self.file, timeout=120)) as database, database:
                # Checksums catch what a power cut tears, so there is no need to wait for the disk.
                database.execute("PRAGMA synchronous = OFF")
                database.execute(
                    "CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, value, checksum)"
                )
                return work(database)
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode not in _DAMAGED or not retry:
                raise
        log.warning("The cache file %s was damaged; rebuilding it.", self.file)
        self.file.unlink(missing_ok=True)
        return self._transact(work, retry=False)


@dataclass(frozen=True)
class CommentCache:
    workers: Workers
    deadline: float | None = None
    """On `time.time`'s clock."""

    def compute(
        self,
        compute: Callable[[Any, list[str]], list[bytes]],
        context: object,
        comments: Sequence[str],
        *,
        label: str,
        version: str,
    ) -> list[bytes]:
        """`compute(context, comments)`, run on the workers for only the comments not seen before.

        `version` must change whenever the result would.
        """
        stored = ByteStore(cache_folder("comments") / f"{digest(label, version)}.sqlite")
        keys = {comment: digest(comment) for comment in comments}
        found = stored.read(list(keys.values()))
        missing = [comment for comment, key in keys.items() if key not in found]
        if missing:
            if len(missing) >= _WORTH_TELLING:
                message = "%s: reading %d comments; %d are in the cache."
                log.info(message, label, len(missing), len(found))
            # Even a few comments are shared among the workers, as an encoder is slow.
            size = sum(map(len, missing)) // (_CHUNKS_A_WORKER * self.workers.size) + 1
            chunks = list(batches(missing, min(max(size, _FEWEST_CHARACTERS), _CHUNK_CHARACTERS)))
            shared = self.workers.share(context)
            calls = (
                (compute, shared, chunk)
                for chunk in chunks
                if self.deadline is None or time.time() < self.deadline
            )
            with progress_bar(label, len(missing)) as bar:
                for position, values in self.workers.run(calls):
                    fresh = dict(
                        zip((keys[text] for text in chunks[position]), values, strict=True)
                    )
                    stored.write(fresh)
                    found |= fresh
                    bar.update(len(fresh))
        if len(found) < len(keys):
            raise OutOfTime
        return [found[keys[comment]] for comment in comments]


def unused_entries() -> dict[Path, int]:
    """The files and folders of the cache that nothing has used of late, with their bytes."""
    cutoff = time.time() - timedelta(days=UNUSED_DAYS).total_seconds()
    unused = {}
    for entry in sorted(entry for name in _REBUILDABLE for entry in cache_folder(name).iterdir()):
        with suppress(FileNotFoundError):  # Another command has just cleared it away.
            parts = [part.lstat() for part in (entry, *entry.rglob("*"))]
            if max(part.st_mtime for part in parts) < cutoff:
                unused[entry] = sum(part.st_size for part in parts)
    return unused


def remove_entry(entry: Path) -> None:
    if entry.is_dir() and not entry.is_symlink():
        shutil.rmtree(entry)
    else:
        entry.unlink(missing_ok=True)
