"""The one check on comments that come in from outside."""

import re
from collections.abc import Iterable, Mapping, Set
from numbers import Real
from typing import Any

from aggrexp.corpus.markup import plain_text
from aggrexp.errors import AggrexpError
from aggrexp.progress import log
from aggrexp.tables.cells import tidy
from aggrexp.text.escapes import unescaped

MAX_COMMENT_CHARS = 100_000

_BLANK = r"[\s\u00ad\u200b-\u200f\u2060-\u2064\u2800\u3164\ufeff]"
# White space and invisible characters, at either end or in runs longer than any layout needs.
_PADDING = re.compile(rf"^{_BLANK}+|{_BLANK}{{12,}}|{_BLANK}+\Z")
_MISSING_TYPES = {"NoneType", "NAType", "NaTType"}


def as_comments(X: Any) -> list[str]:
    """Clean strings, one for each row of a list, an array, a Series or a table."""
    comments = [_as_text(value, row) for row, value in enumerate(_column(X))]
    if too_long := sum(len(comment) > MAX_COMMENT_CHARS for comment in comments):
        log.warning(
            "%d of %d comments had over %s characters; only that many are read.",
            too_long,
            len(comments),
            f"{MAX_COMMENT_CHARS:,}",
        )
    return [comment[:MAX_COMMENT_CHARS] for comment in comments]


def as_read(X: Any) -> list[str]:
    """The same as a reader sees them, without HTML, escapes or padding. No comment is cut short."""
    comments = (_as_text(value, row) for row, value in enumerate(_column(X)))
    comments = (plain_text(unescaped(comment)) for comment in comments)
    return [_PADDING.sub(_one_space, comment).strip() for comment in comments]


def _one_space(padding: re.Match[str]) -> str:
    if "\n" in padding[0]:
        return "\n\n"
    return " " if any(map(str.isspace, padding[0])) else ""


def _column(X: Any) -> Iterable[object]:
    if isinstance(X, str | bytes):
        raise AggrexpError("Expected a list of comments, but got one string. Pass [text].")
    if hasattr(X, "columns"):
        names = list(X.columns)
        if len(names) != 1 and names.count("text") != 1:
            raise AggrexpError(
                "A table of comments needs a single column, or one column named 'text'; "
                f"this one has: {', '.join(map(str, names)) or 'none'}."
            )
        return X[names[0] if len(names) == 1 else "text"]
    if getattr(X, "ndim", 1) != 1:
        if X.shape[1:] != (1,):
            raise AggrexpError(f"Expected one column of comments, but got the shape {X.shape}.")
        return X[:, 0]
    if isinstance(X, Mapping | Set) or not isinstance(X, Iterable):
        raise AggrexpError(f"Expected a list or a column of comments, but got {type(X).__name__}.")
    return X


def _as_text(value: object, row: int) -> str:
    if isinstance(value, str):
        return tidy(str(value))
    if type(value).__name__ in _MISSING_TYPES or (isinstance(value, Real) and value != value):
        return ""
    raise AggrexpError(
        f"Comments must be text, but the one at position {row} is of type "
        f"{type(value).__name__}. Check the column, or convert it with str."
    )
