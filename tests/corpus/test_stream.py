import pandas as pd
import pytest

from aggrexp.corpus.stream import stream_comments
from aggrexp.errors import AggrexpError


def comments(file, **options):
    return [text for _, texts in stream_comments(file, **options) for text in texts]


def test_chunks_keep_their_columns_as_they_were(saved):
    file = saved("id,Comment\n007, NA\n008,\n1e5,fine\n")
    chunks, texts = zip(*stream_comments(file, chunk_rows=2), strict=True)
    assert texts == (["NA", ""], ["fine"])
    assert pd.concat(chunks).to_numpy().tolist() == [["007", " NA"], ["008", ""], ["1e5", "fine"]]


def test_rows_are_read_only_as_they_are_needed(saved):
    chunks = stream_comments(saved("id,text\n" + "1,ok\n" * 500 + "1,2,3\n"), chunk_rows=10)
    assert len(next(chunks)[1]) == 10
    with pytest.raises(AggrexpError, match="Row 501"):
        list(chunks)


def test_a_text_file_has_a_comment_per_line(saved):
    file = saved('message\r\n\r\n"no, thanks\r\n', "a.txt")
    assert comments(file) == ["message", "", '"no, thanks']
    assert comments(saved("id\ttext\n1\thello\n", "a.txt")) == ["hello"]


def test_a_single_column_keeps_its_commas_and_empty_comments(saved):
    assert comments(saved('text\nyes, sure\n""\n"a\nb"\n')) == ["yes, sure", "", "a\nb"]
    assert comments(saved("idiot\nyes, sure\nfine\n"), text="1") == ["idiot", "yes, sure", "fine"]
    with pytest.raises(AggrexpError, match="no header"):
        comments(saved("idiot\nyes, sure\nfine\n"))


def test_a_late_json_key_is_in_every_chunk(saved):
    file = saved('{"text": "a \\ud83d"}\n{"text": null, "id": 9007199254740993}\n', "a.jsonl")
    chunks, texts = zip(*stream_comments(file, chunk_rows=1), strict=True)
    assert [chunk["id"][0] for chunk in chunks] == [None, 9007199254740993]
    assert texts == (["a \ufffd"], [""])


def test_feature_columns_come_in_the_order_asked(saved):
    file = saved("fa,fb,note\n1,2.5,x\n")
    [(chunk, features)] = stream_comments(file, columns=["fb", "fa"])
    assert (features.to_numpy().tolist(), list(chunk)) == ([[2.5, 1]], ["fa", "fb", "note"])
    with pytest.raises(AggrexpError, match="lacks 'fc'"):
        comments(file, columns=["fa", "fc"])
