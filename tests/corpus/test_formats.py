import csv
import gzip
import io
import json
import unicodedata

import openpyxl
import pandas as pd
import pytest

from aggrexp.errors import AggrexpError

TEXTS = ["Nice café, thanks.", 'Say "sorry"; you clown', "Get lost\nnow", "NA", "007", "1e5", ""]
LABELS = [False, True, True, False, False, False, False]
ROWS = [[text, "yes" if label else "no"] for text, label in zip(TEXTS, LABELS, strict=True)]
FRAME = pd.DataFrame(ROWS, columns=["text", "label"])


def delimited(rows=ROWS, header=("text", "label"), **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows([header, *rows] if header else rows)
    return out.getvalue().replace("\r\n", "\n")


def workbook(**sheets):
    book = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(out := io.BytesIO())
    return out.getvalue()


CLEAN = delimited()
SAVED_AS = {
    "semicolons.csv": delimited(delimiter=";"),
    "tabs.csv": delimited(delimiter="\t"),
    "tabs.txt": delimited(delimiter="\t"),
    "bom.csv": "\ufeff" + CLEAN,
    "crlf.csv": CLEAN.replace("\n", "\r\n"),
    "cr.csv": CLEAN.replace("\n", "\r"),
    "split accents.csv": unicodedata.normalize("NFD", CLEAN),
    "empty rows.csv": "\n" + CLEAN.replace("NA,", ",\n  \n\nNA,") + ",\n",
    "title.csv": "Comments,\nExported:,2024-05-01\n,\n" + CLEAN,
    "details.csv": "Comment:,weekly export\n"
    + delimited([[*row, "comment"] for row in ROWS], ("text", "label", "type")),
    "hint.csv": "sep=;\n" + delimited(delimiter=";"),
    "case.CSV": delimited([[text, f" {y.upper()} "] for text, y in ROWS], (" TEXT", "Label ")),
    "padded.csv": delimited([row[::-1] for row in ROWS], ("label", "text"))
    .replace("yes,", "yes, ")
    .replace("no,", "no, ")
    .replace("label,", "label, "),
    "trailing.csv": delimited([[*row, ""] for row in ROWS], ("text", "label", "")),
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "lines.json": FRAME.to_json(orient="records", lines=True),
    "array.jsonl": FRAME.to_json(orient="records", indent=2),
    "columns.json": FRAME.to_json(),
    "lists.json": json.dumps(FRAME.to_dict("list")),
    "wrapped.json": json.dumps({"version": 1, "data": FRAME.to_dict("records")}),
    "table.parquet": FRAME.astype({"label": "category"}).to_parquet(),
    "book.xlsx": workbook(notes=[["Read me"]], data=[["Report"], [], ["text", "label"], *ROWS]),
}


@pytest.mark.parametrize("name", SAVED_AS)
def test_every_way_of_saving_reads_alike(read, name):
    corpus = read(SAVED_AS[name], name)
    assert (corpus.texts, corpus.labels.tolist()) == (TEXTS, LABELS)
    assert corpus.rows.tolist() == [1, 2, 3, 4, 5, 6, 7]
    assert corpus.digest == read(FRAME).digest


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_needs_its_flag(read, encoding):
    with pytest.raises(AggrexpError, match="--encoding"):
        read(CLEAN.encode(encoding))
    assert read(CLEAN.encode(encoding), encoding=encoding).texts == TEXTS
    with pytest.raises(AggrexpError, match="Unknown encoding"):
        read(CLEAN, encoding="rot13")


@pytest.mark.parametrize(
    "content",
    [
        "clown,1\nthanks,0\nhello,0\n",
        "clown,toxic\nthanks,ok\nhello,ok\n",
        "clown,x\nthanks,z\nhello,x\n",
        "clown,yes,note\ncomment,no,comment\nhello,no,comment\n",
    ],
)
def test_a_file_without_a_header_keeps_its_first_row(read, content):
    with pytest.raises(AggrexpError, match="--text 1 --label 2"):
        read(content)
    corpus = read(content, text="1", label="2", positive=content.split()[0].split(",")[1])
    assert len(corpus) == 3
    assert corpus.texts[0] == "clown"


@pytest.mark.parametrize("header", [("text", "label"), ("What they wrote", "toxic")])
def test_positions_work_under_a_header_too(read, header):
    assert read(delimited(header=header), text="1", label="2").texts == TEXTS


def test_tabs_without_quoting_keep_stray_quotes(read):
    corpus = read('text\tlabel\n"Oh no\t1\nfine\t0\nthe end"\t0\n')
    assert corpus.texts == ['"Oh no', "fine", 'the end"']


def test_a_comment_stored_as_a_formula_is_its_text(read):
    corpus = read(workbook(data=[["text", "label"], ["=) nice one", 0], ["a_x000D_\nb", 1]]))
    assert corpus.texts == ["=) nice one", "a\nb"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "text,label\nok,0\nwell, no,1\nok,0\n", "Row 2 .* 3 cells"),
        ("a.csv", "text,label\nok,0\nfirst line\nsecond line,1\n", "Row 2 .* 1 cell"),
        ("a.csv", 'text,label\nok,0\n"open,1\nok,0\n', "line 3 .* double quote"),
        ("a.csv", "", "no data rows"),
        ("a.csv", "text,label\n", "no data rows"),
        ("a.csv", "text,label\n,0\n,1\n", "Every comment is empty"),
        ("a.csv.gz", gzip.compress(CLEAN.encode())[:-9], "cut short"),
        ("a.jsonl", '{"text": "a", "label": 1}\n{"text": \n', "Line 2 .* not valid JSON"),
        ("a.jsonl", '{"text": ["a"], "label": 1}', "Row 1, column 'text'"),
        ("a.json", "[1, 2]", "Record 1"),
        pytest.param("a.json", "[" * 100_000, "deeply nested", id="nested"),
        ("a.xlsx", b"PK\x03\x04broken", "not a readable xlsx"),
        ("a.xls", b"\xd0\xcf\x11\xe0", "Save it as .xlsx"),
        ("a.parquet", b"PAR1broken", "not a readable Parquet"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_a_broken_file_is_refused_with_the_cause(read, name, content, message):
    with pytest.raises(AggrexpError, match=message):
        read(content, name)


def test_a_missing_file_shows_the_full_path(read, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(AggrexpError, match=str(tmp_path / "my data" / "x.csv")):
        read(type(tmp_path)("my data/x.csv"))


def test_a_folder_per_label(read, saved, tmp_path):
    with pytest.raises(AggrexpError, match="one folder per label"):
        read(tmp_path)
    for name in ("OK/1.txt", "aggressive/2.txt", "aggressive/.DS_Store", "README.md"):
        saved(f"\ufeffin {name}\r\n", f"my forum/{name}")
    corpus = read(tmp_path / "my forum")
    assert (corpus.name, corpus.texts) == ("my-forum", ["in OK/1.txt", "in aggressive/2.txt"])
    assert corpus.labels.tolist() == [False, True]
    assert "Skipped 1 file" in corpus.notes[0]
