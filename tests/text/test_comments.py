import numpy as np
import pandas as pd
import pytest

from aggrexp.errors import AggrexpError
from aggrexp.text.comments import MAX_COMMENT_CHARS, as_comments

CONTAINERS = [
    list,
    tuple,
    iter,
    lambda rows: np.array(rows, dtype=object),
    lambda rows: np.array(rows, dtype=object)[:, None],
    lambda rows: pd.Series(rows, index=range(len(rows), 0, -1)),
    lambda rows: pd.Series(rows, dtype="string"),
    lambda rows: pd.DataFrame({"body": rows}),
    lambda rows: pd.DataFrame({"id": range(len(rows)), "text": rows}),
]


@pytest.mark.parametrize("container", CONTAINERS)
def test_text_stays_text_and_missing_values_are_empty(container):
    texts = ["NA", "null", "None", "007", "1e5"]
    assert as_comments(container([*texts, None, float("nan")])) == [*texts, "", ""]


def test_line_ends_and_lone_surrogates():
    assert as_comments(["a\r\nb\rc", "x\ud83dy"]) == ["a\nb\nc", "x\ufffdy"]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("one comment", "one string"),
        (["fine", 7], "position 1 is of type int"),
        ([b"bytes"], "type bytes"),
        (None, "NoneType"),
        ({"text": ["a"]}, "dict"),
        (np.array([["a", "b"]]), "shape"),
        (pd.DataFrame({"a": ["x"], "b": ["y"]}), "has: a, b"),
    ],
)
def test_what_is_not_a_column_of_text_is_refused(given, cause):
    with pytest.raises(AggrexpError, match=cause):
        as_comments(given)


def test_long_comments_are_cut_with_one_warning(monkeypatch):
    warnings = []
    monkeypatch.setattr("aggrexp.progress.log.warning", lambda m, *a: warnings.append(m % a))
    comments = as_comments(["short", "x" * 1_000_000, "y" * (MAX_COMMENT_CHARS + 1)])
    assert list(map(len, comments)) == [5, MAX_COMMENT_CHARS, MAX_COMMENT_CHARS]
    assert len(warnings) == 1
    assert warnings[0].startswith("2 of 3")
