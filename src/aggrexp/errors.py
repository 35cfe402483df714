"""The errors that a user can mend."""

import importlib.util
import re
from collections.abc import Iterable


class AggrexpError(Exception):
    """A mistake in the input or the set-up. The message names the cause and the way out."""


class MissingColumn(AggrexpError):
    """A column was named that the table does not have."""


class OutOfTime(Exception):
    """The time budget ended before a step that is useless when partly done."""


def unknown_name(kind: str, name: object, valid: Iterable[object]) -> AggrexpError:
    return AggrexpError(f"Unknown {kind} {name!r}. Use one of: {', '.join(map(str, valid))}.")


def redacted(message: str) -> str:
    """The message without the credentials of any address in it."""
    # First `user:password@` after the scheme, then parameters such as `?token=`.
    message = re.sub(r"(?<=://)(?!/)\S*@", "", message)
    return re.sub(r"(?i)([?&;]\w*(?:password|pwd|token|secret|key)=)[^\s&;]+", r"\1***", message)


def require_extra(extra: str, needed_by: str) -> None:
    """Refuse, with the install command, when an optional extra is missing."""
    modules = {"neural": ("torch", "transformers"), "dask": ("distributed",)}[extra]
    if not all(importlib.util.find_spec(module) for module in modules):
        raise AggrexpError(
            f"{needed_by} needs the optional extra {extra!r}. Install it from the aggrexp "
            f'checkout: pip install -c requirements.txt -e ".[{extra}]"'
        )
