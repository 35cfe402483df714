"""Reads the escapes that an export left in a comment, such as a backslash and an n."""

import re

_HEX = "[0-9a-fA-F]"
# A text that was escaped twice has two backslashes.
_ESCAPES = re.compile(rf"""(?:\\\\?(?:[nrt'"]|x{_HEX}{{2}}|u{_HEX}{{4}}|U000[01]{_HEX}{{4}}))+""")


def unescaped(text: str) -> str:
    return _ESCAPES.sub(_characters, text) if "\\" in text else text


def _characters(escapes: re.Match[str]) -> str:
    found = escapes[0].replace("\\\\", "\\").encode().decode("unicode_escape")
    try:
        return found.encode("latin-1").decode()  # Several may be the bytes of one character.
    except UnicodeError:
        # Or they may be the two halves of an emoji.
        return found.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
