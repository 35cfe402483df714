"""A memo for work done once per distinct word."""

from collections.abc import Callable

# Room for a corpus's common words. Together these hold a memo to some megabytes.
MAX_ENTRIES = 60_000
MAX_KEY_CHARS = 64


class Memo[T](dict[str, T]):
    """`memo[word]` is `function(word)`.

    Unlike `lru_cache` it bounds bytes as well as entries, since a "word" can be a whole comment.
    Threads may share it: a race only computes a value twice.
    """

    def __init__(self, function: Callable[[str], T]) -> None:
        self._function = function

    def __missing__(self, key: str) -> T:
        value = self._function(key)
        if len(key) <= MAX_KEY_CHARS:
            if len(self) >= MAX_ENTRIES:
                self.clear()
            self[key] = value
        return value
