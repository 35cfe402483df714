import pandas as pd
import pytest

from aggrexp import load_corpus
from aggrexp.corpus.load import read_corpus
from aggrexp.errors import AggrexpError


def labelled(*labels, **columns):
    texts = [f"secret remark {number}" for number in range(len(labels))]
    return pd.DataFrame({"text": texts, "label": labels, **columns})


@pytest.mark.parametrize(
    "pair", ["YES/no", "True/False", "1.0/0.0", "Toxic/Not Toxic", "aggressive/OK", "1,0/0,0"]
)
def test_usual_labels_need_no_flag(read, pair):
    aggressive, calm = pair.split("/")
    corpus = read(labelled(calm, aggressive, aggressive.swapcase()))
    assert corpus.labels.tolist() == [False, True, True]
    assert f"aggressive is {aggressive!r}; calm is {calm!r}" in corpus.notes[1]
    assert "secret" not in str(corpus.notes)


@pytest.mark.parametrize("values", ["a a b", "1 1 2", "-1 -1 1", "hate hate offensive ok"])
def test_other_labels_are_refused_with_their_counts(read, values):
    with pytest.raises(AggrexpError, match=rf"'{values.split()[0]}' \(2\).*--positive"):
        read(labelled(*values.split()))


@pytest.mark.parametrize("positive", ["0,1", "0.0, 1", ["0", "1"], [0, 1]])
def test_positive_names_the_aggressive_values(read, positive):
    assert read(labelled(0, 1, 2), positive=positive).labels.tolist() == [True, True, False]


@pytest.mark.parametrize("flag", ["text", "label", "group"])
def test_position_zero_is_refused_and_not_ignored(read, flag):
    with pytest.raises(AggrexpError, match=f"--{flag}.*position from 1"):
        read(labelled(0, 1), **{flag: 0})


def test_a_corpus_that_is_read_already_refuses_other_flags():
    corpus = load_corpus(labelled("spam", "ham", author=["a", "b"]), positive="spam")
    assert load_corpus(corpus, positive="spam", group=None) is corpus
    with pytest.raises(AggrexpError, match="group='author'"):
        load_corpus(corpus, group="author")


def test_a_misspelt_positive_is_refused_but_one_class_loads(read):
    with pytest.raises(AggrexpError, match="spma"):
        read(labelled("spam", "ham"), positive="spma")
    assert not read(labelled("ham", "ham"), positive="spam").labels.any()
    assert read(labelled("toxic", "toxic")).labels.all()


def test_shares_are_aggressive_from_a_half(read):
    corpus = read(labelled("0", "0,49", "0,5", "1"))
    assert corpus.labels.tolist() == [False, False, True, True]
    assert "2 aggressive" in corpus.notes[-1]
    with pytest.raises(AggrexpError, match="row 3 has '#DIV/0!'"):
        read(labelled(0.2, 1, "#DIV/0!"))


@pytest.mark.parametrize("positive", [None, "1"])
def test_blank_labels_are_left_out_and_counted(read, positive):
    corpus = read(labelled(1, None, " ", "n/a", 0), positive=positive)
    assert (corpus.rows.tolist(), corpus.dropped, len(corpus.table)) == ([1, 5], 3, 2)
    assert any("Left out 3 rows" in note for note in corpus.notes)


def test_unusual_column_names_need_a_flag_only_when_ambiguous(read):
    table = labelled("no", "yes").set_axis(["remark", "verdict"], axis="columns")
    assert read(table.to_csv(index=False)).labels.tolist() == [False, True]
    with pytest.raises(AggrexpError, match=r"'remark', 'title'.*--text"):
        read(table.assign(title="a few words"))
    with pytest.raises(AggrexpError, match=r"'verdict', 'checked'.*--label"):
        read(table.assign(checked=[1, 0]))
    with pytest.raises(AggrexpError, match=r"'remrak'.*'remark', 'verdict'"):
        read(table.to_csv(index=False), text="remrak")
    with pytest.raises(AggrexpError, match="Several columns"):
        read("text,label,label\na b,0,1\nc d,1,0\n")


def test_split_and_group_columns(read):
    corpus = read(labelled(0, 1, 0, Split=["train", "TEST", "dev"], by=[7, None, 7]), group="BY")
    assert corpus.held_out.tolist() == [False, True, False]
    assert corpus.groups.tolist() == ["7", "", "7"]
    odd = read(labelled(0, 1, split=["test", "left"], group=["a", "b"]))
    assert (odd.held_out, odd.groups) == (None, None)
    assert "row 2 is not train, dev or test" in odd.notes[-1]


def test_keys_see_through_case_and_spaces_and_never_change(read):
    keys = read("text,label\nGo  away,1\n go AWAY,1\nGo away!,1\n").keys
    assert keys[0] == keys[1] != keys[2]
    assert (keys.dtype, keys[0]) == ("uint64", 3873297055874966830)


def test_the_digest_follows_content_labels_groups_and_split(read):
    table = labelled(0, 1, by=["a", "b"])
    changed = [table, table.assign(label=[1, 0]), table.assign(text=table.text.str.upper())]
    digests = [read(each).digest for each in [*changed, table.assign(split=["dev", "test"])]]
    assert len({*digests, read(table, group="by").digest}) == 5


def test_a_feature_table_uses_the_features_it_has(read):
    corpus = read("FB;fa;label\n0,5;1,234;1\n-0;2;0\n")
    assert corpus.texts is None
    assert corpus.features.to_dict("list") == {"fa": [1.234, 2], "fb": [0.5, 0]}
    assert "lacks 'fc'" in corpus.notes[0]
    assert corpus.digest == read("fa,fb,label\n1.234,.5,1\n2,0,0\n").digest
    assert read("text,fa,fb,label\nhello,1,2,0\n").texts == ["hello"]


@pytest.mark.parametrize("cell", ["", "inf", "NaN", "many", "1,234"])
def test_a_feature_that_is_no_number_is_refused(read, cell):
    with pytest.raises(AggrexpError, match="Row 2, column 'fb'"):
        read(f"fa;fb;label\n1;2;0\n3;{cell};1\n")


def test_formspring_is_recognised(read):
    corpus = read(
        "post\tques\tans\tans1\tans2\tans3\n"
        "x\tit&#039;s tea&not gin<br>\t &quot;so&quot; <3\tYes\tNo\tYes\n"
        "x\thi\t\tYes\t\tNo\n"
        "x\tunrated\t\t\t\t\n"
    )
    assert corpus.texts == ['it\'s tea&not gin\n"so" <3', "hi"]
    assert (corpus.labels.tolist(), corpus.dropped) == ([True, False], 1)


def test_the_sample_says_what_it_is():
    corpus = read_corpus(feature_names=[])
    assert (corpus.name, corpus.source) == ("sample", "sample")
    assert "model-written, model-labelled" in corpus.notes[0]


@pytest.mark.parametrize(
    ("file", "positive", "rows", "aggressive"),
    [
        ("jigsaw/balanced.csv", None, 8000, 3773),
        ("formspring/formspring_data.csv", None, 12773, 776),
        ("davidson/labeled_data.csv", "0,1", 24783, 20620),
        ("fox_news/fox-news-comments.json", None, 1528, 435),
        ("hatecheck/test_suite_cases.csv", None, 3728, 2563),
        ("thesis/wiki_features.csv", None, 6647, 3363),
    ],
)
def test_the_research_corpora_load(shared_data, file, positive, rows, aggressive):
    names = list(pd.read_csv(shared_data / "thesis/wiki_features.csv", nrows=0).columns[:68])
    corpus = read_corpus(shared_data / file, feature_names=names, positive=positive)
    assert (len(corpus), corpus.labels.sum(), corpus.dropped) == (rows, aggressive, 0)
