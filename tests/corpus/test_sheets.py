import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
from support import comments

from aggrexp import AggrexpError, load_corpus
from aggrexp.corpus.load import read_corpora
from aggrexp.corpus.pool import as_comments_table
from aggrexp.corpus.sheets.writing import check_sheet_writable, write_sheet
from aggrexp.corpus.split import make_split
from aggrexp.search.reviewing import as_sheet, suspects

AWKWARD = ["=cmd|' /C calc'!A0 you clown", 'Café “owners”;\nare "fine", really', "-5 for effort"]
NEW = [*AWKWARD, *comments(9, start=400)["text"]]
ANSWERS = ["aggressive", "calm"] * 8


@pytest.fixture(autouse=True)
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    comments().to_csv("comments.csv", index=False)
    return load_corpus("comments.csv")


def blank_sheet(corpus, new=NEW, groups=None, drawn="picked", checked=4):
    dev = make_split(corpus, 3, 0).dev
    to_check = suspects(corpus, dev, np.zeros(len(dev))).head(checked)
    to_label = as_comments_table(list(new), groups).assign(reason="unlabelled", drawn=drawn)
    return as_sheet([to_check, to_label], corpus)


def read_with(sheet, name="sheet.csv", **flags):
    sheet.to_csv(name, index=False)
    return load_corpus("comments.csv", labels=name, **flags)


def filled_in_excel(sheet, folder):
    write_sheet(sheet, folder / "sheet.xlsx")
    book = openpyxl.load_workbook("sheet.xlsx")
    (drop_down,) = book.active.data_validations.dataValidation
    assert (str(drop_down.sqref), drop_down.formula1) == ("C2:C17", '"aggressive,calm,unsure"')
    assert not any(cell.data_type == "f" for cell in book.active["B"])
    for row, answer in enumerate(ANSWERS, 2):
        book.active[f"C{row}"] = answer
    book.save("sheet.xlsx")
    return "sheet.xlsx"


def saved_by_excel(encoding, separator):
    def save(sheet, folder):
        write_sheet(sheet, folder / "sheet.csv")
        table = pd.read_csv("sheet.csv").assign(label=[f" {word.title()}" for word in ANSWERS])
        table = table.sort_values("text").assign(Remarks="seen").rename(columns=str.title)
        table.to_csv("sheet.csv", sep=separator, decimal=",", encoding=encoding, index=False)
        return "sheet.csv"

    return save


def label_studio_json(sheet, folder):
    write_sheet(sheet, folder / "tasks.json")
    tasks = json.loads((folder / "tasks.json").read_bytes())
    for number, (task, answer) in enumerate(zip(tasks, ANSWERS, strict=True)):
        result = [{"from_name": "verdict", "type": "choices", "value": {"choices": [answer]}}]
        task |= {"id": number, "annotations": [{"result": result}]}
    (folder / "export.json").write_text(json.dumps(tasks[::-1]))
    return "export.json"


def label_studio_csv(sheet, folder):
    export = sheet.assign(id=range(16), annotator=1, annotation_id=range(16), verdict=ANSWERS)
    export.assign(lead_time=2.5).to_csv("export.csv", index=False)
    return "export.csv"


@pytest.mark.parametrize(
    "comes_back",
    [
        filled_in_excel,
        saved_by_excel("cp1252", ";"),
        saved_by_excel("utf-16", "\t"),
        saved_by_excel("utf-8-sig", ","),
        label_studio_json,
        label_studio_csv,
    ],
)
def test_a_sheet_says_the_same_however_it_comes_back(corpus, comes_back, tmp_path):
    sheet = blank_sheet(corpus)
    plain = read_with(sheet.assign(label=ANSWERS), "plain.csv")
    assert sorted(plain.picked.texts) == sorted(NEW)
    assert plain.mended.sum() == (sheet["current_label"][:4] != ANSWERS[:4]).sum() > 0
    assert plain.digest != corpus.digest

    file = comes_back(sheet, tmp_path)
    assert load_corpus("comments.csv", labels=[file]).digest == plain.digest
    with pytest.raises(AggrexpError, match="may hold your own work"):
        check_sheet_writable(tmp_path / file, [])


@pytest.mark.parametrize("name", ["sheet.xlsx", "sheet.csv", "sheet.json"])
def test_a_blank_sheet_changes_nothing_and_may_be_replaced(corpus, name, tmp_path):
    write_sheet(blank_sheet(corpus), tmp_path / name)
    write_sheet(blank_sheet(corpus), tmp_path / name)
    assert load_corpus("comments.csv", labels=name).digest == corpus.digest


@pytest.mark.parametrize("name", ["labels.xlsx", "comments_labels.csv", "labels.json"])
def test_a_sheet_is_never_half_of_a_pair_of_files(corpus, name, tmp_path):
    write_sheet(blank_sheet(corpus), tmp_path / name)
    comments().set_axis(["Comment", "Status"], axis="columns").to_csv("comments.csv", index=False)
    assert load_corpus("comments.csv", label="Status", positive=1).digest == corpus.digest

    comments()["text"].to_csv("comments.csv", index=False)
    comments()["label"].to_csv("labels.txt", index=False)
    assert load_corpus("comments.csv").digest == corpus.digest


def test_blank_and_unsure_rows_change_nothing_and_the_later_sheet_holds(corpus):
    sheet = blank_sheet(corpus, checked=0, new=NEW[3:6])
    first = read_with(sheet.assign(label=["1", "unsure", None]), "first.csv")
    assert (first.picked.labels.tolist(), len(first.reviewed)) == ([True], 2)
    read_with(sheet.assign(label=["no", None, None]), "second.csv")
    assert load_corpus("comments.csv", labels="first.csv,second.csv").picked.labels == [False]


def test_mending_moves_no_row(corpus):
    sheet = blank_sheet(corpus, checked=40)
    mended = read_with(sheet.assign(label="aggressive"))
    before, after = make_split(corpus, 3, 0), make_split(mended, 3, 0)
    assert mended.mended.sum() > 10
    assert np.array_equal(before.test, after.test)
    assert all(np.array_equal(a[1], b[1]) for a, b in zip(before.folds, after.folds, strict=True))


def test_a_picked_comment_never_gives_away_a_row_that_is_scored():
    comments().assign(author=[f"{row // 2:03}" for row in range(200)]).to_csv("comments.csv")
    corpus = load_corpus("comments.csv", group="author")
    split = make_split(corpus, 3, 0)
    held_out, scored = split.test[0], split.folds[1][1][0]
    new = [f"@sam {corpus.texts[held_out]}!!", NEW[3], f"{corpus.texts[scored]} 2", NEW[4], NEW[5]]
    groups = ["", corpus.groups[held_out], "", corpus.groups[scored], "someone new"]
    sheet = blank_sheet(corpus, new, groups, checked=0).assign(label="calm")

    grown = read_with(sheet, group="author")
    trains = [{grown.picked.texts[at] for at in of} for of in make_split(grown, 3, 0).picked]
    assert trains == [set(new[2:]), {new[4]}, set(new[2:]), set(new[2:])]


def test_picked_comments_that_were_pasted_into_the_corpus_still_only_train(corpus):
    sheet = blank_sheet(corpus).assign(label=ANSWERS)
    before = read_with(sheet)
    pd.concat([comments(), comments(9, start=400)]).to_csv("comments.csv", index=False)
    assert read_with(sheet).digest == before.digest


def test_a_picked_comment_without_a_verdict_keeps_the_label_that_the_corpus_gives_it(corpus):
    sheet = blank_sheet(corpus, checked=0, new=corpus.texts[:3])
    read = read_with(sheet.assign(label=["calm", "unsure", None]))
    assert (read.picked.texts, read.texts) == (corpus.texts[:1], corpus.texts[1:])
    assert read.labels.tolist() == corpus.labels[1:].tolist()


def test_with_several_labels_a_sheet_mends_only_its_own(corpus):
    blank_sheet(corpus).assign(label=ANSWERS).to_csv("sheet.csv", index=False)
    comments().eval("rude = label").to_csv("comments.csv", index=False)
    rude, own = read_corpora(
        "comments.csv", feature_names=["word_count"], label="rude,label", labels="sheet.csv"
    )
    assert (len(own.picked), len(rude.picked), rude.flags) == (12, 0, {"label": "rude"})
    assert own.mended.any() and not rude.mended.any()


def test_without_a_corpus_the_random_rows_are_the_corpus(corpus):
    sheet = blank_sheet(corpus, checked=0, drawn=["random", "picked", "picked"] * 4)
    sheet.assign(label=ANSWERS[:12], label_column=None).to_csv("sheet.csv", index=False)
    for alone in (load_corpus("sheet.csv"), load_corpus(labels="sheet.csv")):
        assert (sorted(alone.texts), len(alone.picked)) == (sorted(NEW[::3]), 8)
    with pytest.raises(AggrexpError, match="drawn at random count"):
        make_split(alone, 3, 0)

    sheet.assign(label="calm", drawn="picked").to_csv("sheet.csv", index=False)
    with pytest.raises(AggrexpError, match="name the corpus"):
        load_corpus("sheet.csv")


def test_answers_may_use_the_corpuss_own_words(corpus):
    sheet = blank_sheet(corpus, checked=0, new=NEW[3:4])
    comments().replace({"label": {1: "bin", 0: "keep"}}).to_csv("comments.csv", index=False)
    assert read_with(sheet.assign(label="Bin"), positive="bin").picked.labels == [True]

    comments().eval("label = 1 - label").to_csv("comments.csv", index=False)
    with pytest.raises(AggrexpError, match="means the opposite"):
        read_with(sheet.assign(label="0"), positive="0")


def test_a_word_such_as_pending_is_no_answer_unless_it_is_a_label_of_the_corpus(corpus):
    sheet = blank_sheet(corpus, checked=0, new=NEW[3:7])
    sheet = sheet.assign(label=["Pending", "unknown", "skipped", "ignore"])
    assert read_with(sheet).digest == corpus.digest

    comments().replace({"label": {1: "remove", 0: "ignore"}}).to_csv("comments.csv", index=False)
    picked = read_with(sheet, positive="remove").picked
    assert (picked.texts, picked.labels.tolist()) == (sheet["text"].tolist()[3:], [False])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda sheet: sheet.assign(label="agresive"), "Row 1 .* 'agresive', which is not a label"),
        (lambda sheet: sheet.assign(text=sorted(sheet["text"])), "sorted without the others"),
        (lambda sheet: sheet.assign(text=sheet["text"] + "??"), "another encoding"),
        (lambda sheet: sheet.assign(reason="suspect"), "not in this corpus"),
        (lambda sheet: sheet.assign(label_column="rude"), "written for the label 'rude'"),
        (lambda sheet: sheet.drop(columns="label"), "not a review sheet"),
    ],
)
def test_a_sheet_that_does_not_fit_is_refused(corpus, spoil, message):
    comments().eval("rude = label").to_csv("comments.csv", index=False)
    with pytest.raises(AggrexpError, match=message):
        read_with(spoil(blank_sheet(corpus).assign(label=ANSWERS)), label="label")
