"""Reading the user's checks file."""

import numpy as np
import pandas as pd
import pytest
from support import comments, feature_table

import aggrexp
from aggrexp.checks.own import read_own_checks
from aggrexp.errors import AggrexpError

TALK = comments(40)
VERDICTS = pd.DataFrame(
    {"body": TALK["text"], "verdict": TALK["label"].map({1: "remove", 0: "fine"}), "toxic": 0}
)
CORPUS = aggrexp.load_corpus(VERDICTS, text="body", label="verdict", positive="remove")


@pytest.mark.parametrize(
    ("content", "labels"),
    [
        (b"body,verdict,toxic\nGet lost,remove,0\nGood day,fine,1\n", [True, False]),
        (b"body,verdict\nGood day,fine\n", [False]),
        (b"text,verdict\nGet lost,1\nGood day,0\n", [True, False]),
        (b"\xef\xbb\xbftext;label\r\nGet lost;aggressive\r\nGood day;calm\r\n", [True, False]),
        (b"text,label\nGet lost,1\n", [True]),
    ],
)
def test_it_is_read_as_the_corpus_was_or_else_plainly(tmp_path, content, labels):
    (tmp_path / "must.csv").write_bytes(content)
    assert list(read_own_checks(tmp_path / "must.csv", CORPUS).labels) == labels


@pytest.mark.parametrize(
    ("of_corpus", "positive", "of_checks", "labels"),
    [
        ("0 1", 0, "1 1", [False, False]),
        ("0 1", 0, "yes no", [False, True]),
        ("true false", False, "1 1", [False, False]),
        ("1 2", "2", "1 1", [False, False]),
        ("1 2", "2", "0 1", [False, True]),
        ("0 1 2", "0,1", "0 0", [True, True]),
        ("0 1 2", [0, 1], "1 2", [True, False]),
        ("1 2 3 4", "3,4", "1 2", [False, False]),
        ("1 2 3 4", ">=3", "0 1", [False, True]),
        ("0 1 2 3", "2,3", "0 1", [False, True]),
        ("-2 -1 0", "-1,-2", "1 1", [True, True]),
        ("keep remove ban", "remove,ban", "keep remove", [False, True]),
    ],
)
def test_a_value_has_its_side_in_the_corpus_even_where_others_are_absent(
    tmp_path, of_corpus, positive, of_checks, labels
):
    table = TALK.assign(label=np.resize(of_corpus.split(), len(TALK)))
    checks = pd.DataFrame({"text": ["Good day", "Get lost"], "label": of_checks.split()})
    checks.to_csv(tmp_path / "must.csv", index=False)
    corpus = aggrexp.load_corpus(table, positive=positive)
    assert list(read_own_checks(tmp_path / "must.csv", corpus).labels) == labels


@pytest.mark.parametrize(
    "content",
    [
        None,
        "",
        "text\nGood day to you\n",
        "body,verdict,toxic\nGet lost,perhaps,1\nGood day,hardly,0\n",
        feature_table(5).to_csv(index=False),
    ],
    ids=["missing", "empty", "no labels", "unknown labels", "features"],
)
def test_a_file_that_cannot_be_used_is_refused_with_the_way_out(tmp_path, content):
    if content is not None:
        (tmp_path / "must.csv").write_text(content)
    with pytest.raises(AggrexpError, match=r"checks file .*must.csv.* --set checks=null"):
        read_own_checks(tmp_path / "must.csv", CORPUS)


def test_a_model_of_features_needs_checks_with_those_features(tmp_path):
    corpus, file = aggrexp.load_corpus(feature_table(40)), tmp_path / "must.csv"
    feature_table(5).to_csv(file, index=False)
    assert len(read_own_checks(file, corpus)) == 5
    for table, fault in (
        (TALK, "holds comments"),
        (feature_table(5).drop(columns="word_count"), "lacks the features word_count"),
    ):
        table.to_csv(file, index=False)
        with pytest.raises(AggrexpError, match=fault):
            read_own_checks(file, corpus)
