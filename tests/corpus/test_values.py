import pytest
from remarks import ALL, RUDE, TEXTS, content, csv, sides, table

from aggrexp.errors import AggrexpError


@pytest.mark.parametrize("positive", ["-1,-2", "<0", "<= -1", [-2, -1]])
def test_a_signed_scale(read, positive):
    scale = csv(label=[-1, 1, -2, 0] * 10)
    assert content(read(scale, positive=positive)) == ALL
    with pytest.raises(AggrexpError, match="--positive '>=2' or '<0'"):
        read(scale)


@pytest.mark.parametrize("code", ["-1", "99"])
@pytest.mark.parametrize("positive", [None, "1"])
def test_a_code_for_no_label_is_never_silently_calm(read, code, positive):
    file = csv(label=[*sides(1, 0)[:30], *[code] * 10])
    with pytest.raises(AggrexpError, match="--ignore"):
        read(file, positive=positive)
    corpus = read(file, positive=positive, ignore=code)
    assert (content(corpus), corpus.dropped) == ((TEXTS[:30], RUDE[:30]), 10)


def test_minus_one_may_be_calm(read):
    assert content(read(csv(label=sides(1, -1)), positive=1)) == ALL
    assert content(read(csv(label=[1, -1, 1, 0] * 10), positive=">=1")) == ALL


def test_ignore_takes_values_that_are_gone_but_not_the_aggressive_ones(read):
    assert content(read(csv(label=sides(1, 0)), ignore="-1,later")) == ALL
    with pytest.raises(AggrexpError, match="both name '1'"):
        read(csv(label=sides(1, 0)), ignore="1", positive="1")


def test_a_skipped_item_has_no_label_unless_skipping_is_the_verdict(read):
    corpus = read(csv(label=[*sides("mean", "kind")[:38], "Skipped", "unsure"]), positive="mean")
    assert content(corpus) == (TEXTS[:38], RUDE[:38])
    assert content(read(csv(label=sides("remove", "ignore")), positive="remove")) == ALL


@pytest.mark.parametrize(
    "both",
    [
        "threat#insult", "threat|insult", "Threat; Insult", "insult, threat", ["threat", "insult"],
        '["threat", "insult"]', "['threat' 'insult']", '{"choices": ["threat", "insult"]}',
    ],
)  # fmt: skip
def test_a_cell_may_hold_several_labels(read, both):
    file = table(label=["insult", "ok", both, "threat"] * 10)
    assert content(read(file, positive="insult")) == ALL


def test_a_label_may_hold_a_comma(read):
    file = csv(label=["Yes, clearly", "Yes, in jest", "Yes, clearly", "No"] * 10)
    assert content(read(file, positive="yes, clearly")) == ALL
    file = csv(label=["No, but rude", "No", "No, but rude", "Fine"] * 10)
    assert content(read(file, positive="No, but rude")) == ALL


@pytest.mark.parametrize("values", [["insult", "ok", "insult,threat", "threat"], [1, 0, "1,2", 2]])
def test_positive_names_two_labels_even_where_a_cell_holds_both(read, values):
    corpus = read(csv(label=values * 10), positive=values[2])
    assert list(corpus.labels) == [True, False, True, True] * 10


def test_what_counts_as_aggressive_does_not_depend_on_spelling(read):
    files = [csv(label=sides(*pair)) for pair in [(1, 0), ("Yes", "No"), (True, False)]]
    assert {read(file).positive for file in files} == {read(files[0], positive=1).positive}
    assert read(files[0], positive=0).positive != read(files[0]).positive
    shares = csv(label=sides(0.7, 0.1))
    assert read(shares).positive == read(shares, positive=">=0.50").positive == "0.5 or more"
