import pandas as pd
import pytest
from remarks import ALL, RUDE, TEXTS, content, csv, sides, table

from aggrexp.errors import AggrexpError

LINES = "\n".join(TEXTS) + "\n"
LABELS = "\n".join(sides("1", "0")) + "\n\n"


@pytest.mark.parametrize(
    "names",
    [
        ("dev_text.txt", "dev_labels.txt"),
        ("comments.txt", "labels.txt"),
        ("forum.txt", "forum.labels"),
        ("X_train.txt", "y_train.txt"),
    ],
)
def test_texts_and_labels_in_two_files(read, saved, names):
    texts, labels = saved(LINES, names[0]), saved(LABELS, names[1])
    saved("0\n", "other_mapping.txt")
    for source in (texts, labels, texts.parent):
        assert content(read(source)) == ALL


def test_two_files_must_match_and_a_folder_must_hold_one_pair(read, saved):
    texts, _ = saved("one more\n" + LINES, "a_text.txt"), saved(LABELS, "a_labels.txt")
    with pytest.raises(AggrexpError, match=r"41 comments, but a_labels\.txt has 40"):
        read(texts)
    saved(LABELS, "b_labels.txt")
    assert content(read(LINES, "b_text.txt")) == ALL
    with pytest.raises(AggrexpError, match="Several files"):
        read(texts.parent)


def test_two_tables_are_matched_by_id(read, saved):
    labels = pd.DataFrame({"id": range(40), "toxic": sides(1, 0)})[:0:-1]
    saved(labels.to_csv(index=False), "test_labels.csv")
    corpus = read(csv(id=range(40), lang="en"), "test.csv")
    assert (content(corpus), corpus.dropped) == ((TEXTS[1:], RUDE[1:]), 1)


def test_a_whole_file_ignores_labels_beside_it(read, saved):
    saved("label\n1\n", "forum_labels.csv")
    assert content(read(csv(label=sides(1, 0)), "forum.csv")) == ALL


@pytest.mark.parametrize("labels", ["label\n1\n", "id,label\n1,1\n"])
def test_a_table_with_further_columns_is_paired_only_by_a_shared_id(read, saved, labels):
    saved(labels, "labels.csv")
    saved(labels, "comments_labels.csv")
    assert content(read(csv(Status=sides("toxic", "ok")), label="Status")) == ALL


def test_ids_and_row_numbers_do_not_keep_a_table_from_its_labels(read, saved):
    saved(LABELS, "y_train.txt")
    assert content(read(table(post_id=range(40)).to_csv(), "X_train.csv")) == ALL


@pytest.mark.parametrize("folder", ["", "posts/"])
@pytest.mark.parametrize("form", ["{}", "{}.txt"])
def test_a_folder_of_texts_with_an_index(read, saved, folder, form):
    for number, text in enumerate([*TEXTS, "not listed"]):
        saved(text, f"site/{folder}{number}.txt")
    rows = table(label=sides(1, 0), file=[form.format(at) for at in range(40)]).drop(columns="text")
    index = saved(rows.to_csv(index=False) + "1,gone\n", "site/index.csv")
    for corpus in (read(index.parent), read(index), read(index, text="file")):
        assert content(corpus) == ALL
        assert "Left out 1 row whose file is missing" in corpus.notes[1]


def test_an_index_reaches_only_its_own_folder_and_needs_clear_names(read, saved):
    for number, text in enumerate(TEXTS):
        saved(text, f"site/a/{number}.txt")
    saved("private", "outside.txt")
    rows = pd.DataFrame({"file": range(40), "label": sides(1, 0)}).to_csv(index=False)
    assert content(read(rows + "../outside.txt,1\n", "site/index.csv")) == ALL
    saved("another text", "site/b/7.txt")
    with pytest.raises(AggrexpError, match=r"Row 8 .* several files"):
        read(rows, "site/index.csv")
