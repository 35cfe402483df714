import csv
import json

import numpy as np
import openpyxl
import pandas as pd
import pytest

from aggrexp.corpus.stream import stream_comments
from aggrexp.errors import AggrexpError
from aggrexp.tables.write import check_writable, write_table

SUFFIXES = [".csv", ".tsv", ".jsonl", ".parquet", ".xlsx"]
FORMULAS = ["=1+1", "+cmd", "-2+3", "@SUM(A1)", " =1", "\t=1"]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_feature_table_reads_back_exactly(read, tmp_path, suffix):
    values = np.random.default_rng(0).normal(size=(4, 3)) * [1, 1e-9, 1e20]
    table = pd.DataFrame(values, columns=["fa", "fb", "fc"]).assign(
        label=[True, False] * 2, split=["dev"] * 3 + ["test"], group=["007", "7", "", "a"]
    )
    file = tmp_path / f"out{suffix}"
    assert write_table([table[:3], table[3:]], file) == 4
    corpus = read(file)
    assert (corpus.features.to_numpy() == values).all()
    assert corpus.groups.tolist() == ["007", "7", "", "a"]
    assert corpus.digest == read(table).digest


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_awkward_text_reads_back(tmp_path, suffix):
    texts = ['"a\tb", c', "a\rb", "a\nb", "007", "#N/A", "a\x1bb", "<script>", "😀"]
    write_table([pd.DataFrame({"text": texts})], file := tmp_path / f"out{suffix}")
    assert next(stream_comments(file))[0]["text"].tolist() == texts


@pytest.mark.parametrize(("suffix", "separator"), [(".csv", ","), (".tsv", "\t")])
def test_formulas_stay_text_in_delimited_files(tmp_path, suffix, separator):
    write_table([pd.DataFrame({"=a": [*FORMULAS, "-5", -0.5]})], file := tmp_path / f"a{suffix}")
    cells = [row[0] for row in csv.reader(file.read_text().splitlines(), delimiter=separator)]
    assert cells == ["'=a", *(f"'{formula}" for formula in FORMULAS), "-5", "-0.5"]


def test_formulas_stay_text_in_a_workbook(tmp_path, caplog):
    write_table([pd.DataFrame({"=a": [*FORMULAS, "a" * 40_000, -0.5]})], tmp_path / "a.xlsx")
    *texts, _, number = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A"]
    assert [(c.value, c.data_type) for c in texts] == [(text, "s") for text in ["=a", *FORMULAS]]
    assert number.value == -0.5
    assert "32,767 characters: 1" in caplog.text


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_any_streamed_input_can_be_written(saved, tmp_path, suffix):
    records = [{"text": "a", "x": None}, {"text": "\ud83d", "x": [1]}, {"text": "c", "x": 2}]
    typed = {"text": ["a", None], "id": [None, 2**60], "tags": [["x"], None]}
    table = pd.DataFrame(typed, dtype=object).assign(at=pd.Timestamp("2024-01-01", tz="UTC"))
    file = tmp_path / f"out{suffix}"
    for content, rows in [("\n".join(map(json.dumps, records)), 3), (table.to_parquet(), 2)]:
        chunks = (chunk for chunk, _ in stream_comments(saved(content), chunk_rows=1))
        assert write_table(chunks, file) == rows
    assert str(next(stream_comments(file))[0]["id"][1]) == str(2**60)


def test_standard_output_gets_csv(capsys):
    write_table([pd.DataFrame({"text": ["=a, b"], "probability": [0.25]})], None)
    assert capsys.readouterr().out == 'text,probability\n"\'=a, b",0.25\n'


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_failure_leaves_the_old_file(saved, suffix):
    def chunks():
        yield pd.DataFrame({"a": [1]})
        raise KeyboardInterrupt

    file = saved("old", f"out{suffix}")
    with pytest.raises(KeyboardInterrupt):
        write_table(chunks(), file)
    assert [each.read_text() for each in file.parent.iterdir()] == ["old"]


@pytest.mark.parametrize(("name", "message"), [("a.doc", r"\.csv, \.tsv"), ("no/a.csv", "folder")])
def test_a_bad_target_is_refused_early(tmp_path, name, message):
    with pytest.raises(AggrexpError, match=message):
        check_writable(tmp_path / name, [], lambda table: True)
