"""Wikipedia Talk Labels: Aggression (Wulczyn, Thain and Dixon 2017), as the thesis prepared it."""

import hashlib
import re
from pathlib import Path

import pandas as pd

from aggrexp.errors import AggrexpError
from aggrexp.paths import cache_folder, replacing
from aggrexp.progress import log
from aggrexp.tables import files
from aggrexp.tables.cells import as_numbers, listed
from aggrexp.tables.files import InputFile
from aggrexp.tables.read import read_chunks

URL = "https://ndownloader.figshare.com/files"
COMMENTS = "aggression_annotated_comments.tsv"
VOTES = "aggression_annotations.tsv"
PER_CLASS = 3_500
_FILE_IDS = {COMMENTS: 7038038, VOTES: 7394506}
_COLUMNS = {COMMENTS: ["rev_id", "comment"], VOTES: ["rev_id", "aggression"]}


def is_wiki(path: Path) -> bool:
    return path.name in _COLUMNS or all((path / name).is_file() for name in _COLUMNS)


def download() -> Path:
    """The cached folder of the two files. A missing or damaged one is fetched."""
    folder = cache_folder("wiki")
    for name in _FILE_IDS:
        file, seal = folder / name, folder / f"{name}.sha256"
        if not (file.is_file() and seal.is_file() and seal.read_bytes() == _checksum(file)):
            _fetch(name, file)
            seal.write_bytes(_checksum(file))
    return folder


def read_wiki(source: InputFile) -> tuple[pd.DataFrame, int]:
    """The rows that the recipe of §4.2.1 keeps, and how many it leaves out."""
    folder = source.path if source.path.is_dir() else source.path.parent
    votes = pd.concat(
        pd.Series(as_numbers(chunk[["aggression"]])[:, 0], index=chunk["rev_id"].map(_id))
        for chunk in _chunks(folder / VOTES, VOTES, source.encoding)
    )
    table = pd.concat(_chunks(folder / COMMENTS, COMMENTS, source.encoding))
    share = table["rev_id"].map(_id).map(votes.groupby(level=0).mean())
    clear = table.assign(label=share >= 0.75)[(share <= 0.25) | (share >= 0.75)]
    first = clear.groupby("label").head(PER_CLASS)
    first = first.assign(text=first["comment"].map(_restored))
    kept = first[first["text"].map(_is_ordinary).astype(bool)]
    source.notes.append(
        f"Applied the thesis's recipe to {len(table):,} Wikipedia comments: {len(clear):,} have "
        f"at least 75% of the votes on one side, {len(first):,} are among the first {PER_CLASS:,} "
        f"of their class, and {len(kept):,} of these are of ordinary length."
    )
    # The thesis drew its own 3:1 split, so the corpus's own must not fix the held-out rows.
    kept = kept.drop(columns="comment").rename(columns={"split": "original_split"})
    return kept, len(table) - len(kept)


def _chunks(file: Path, name: str, encoding: str | None = None) -> list[pd.DataFrame]:
    if not file.is_file():
        raise AggrexpError(f"The Wikipedia corpus also needs {file}. Put both files in one folder.")
    chunks = []
    for chunk in read_chunks(InputFile(file, encoding, frozenset(_COLUMNS[name])), 50_000):
        if not set(_COLUMNS[name]) <= set(chunk.columns):
            raise AggrexpError(f"{file} lacks the columns {listed(_COLUMNS[name])}. Get it again.")
        chunks.append(chunk[_COLUMNS[name]] if name == VOTES else chunk)
    return chunks


def _id(cell: str) -> str:
    return cell.strip().removesuffix(".0")


def _restored(comment: str) -> str:
    return comment.replace("NEWLINE_TOKEN", "\n").replace("TAB_TOKEN", "\t").replace("`", '"')


def _is_ordinary(text: str) -> bool:
    def has_letters(part: str) -> bool:
        return any(map(str.isalnum, part))

    words = list(filter(has_letters, text.split()))
    sentences = list(filter(has_letters, re.split(r"[.?!]\s|\n", text)))
    # A web address is not one long word.
    longest = max(map(len, re.findall(r"\w+", text)), default=0)
    return 3 <= len(words) <= 250 and len(sentences) <= 25 and longest <= 100


def _checksum(file: Path) -> bytes:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest().encode()


def _fetch(name: str, file: Path) -> None:
    import requests

    log.info("Downloading %s (once only)", name)
    url = f"{URL}/{_FILE_IDS[name]}"
    try:
        with replacing(file) as draft, requests.get(url, stream=True, timeout=30) as response:
            response.raise_for_status()
            with draft.open("wb") as out:
                for block in response.iter_content(1 << 20):
                    out.write(block)
                    if out.tell() > files.MAX_BYTES:
                        raise OSError("the reply is far too large")
            with draft.open("rb") as saved:
                header = saved.readline(1000).decode(errors="replace").split()
            if not set(_COLUMNS[name]) <= set(header):
                raise OSError("the reply is not the expected table")
    except OSError as error:
        # The message of a connection error may quote a proxy's address with its password.
        cause = type(error).__name__ if isinstance(error, requests.ConnectionError) else error
        raise AggrexpError(
            f"Cannot download {url}: {cause}. Try again, or save {COMMENTS} and {VOTES} from "
            "figshare article 4267550 in one folder and give that folder as the corpus."
        ) from error
