from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aggrexp.text.passages import LONGEST_WITHOUT_PASSAGES, passages, sentences

CALM = "The kettle is on the shelf. "
PIECES = ["you", "idiot", "猫が好き", "x" * 90, CALM, "no stop here " * 15, "🙂", "3.14"]
PIECES += [" ", " ", "\n", "\n\n", "\t", "\u2028", ". ", "?! ", '." ', "。", "...", ")"]
comments = st.lists(st.sampled_from(PIECES), min_size=15, max_size=50).map("".join)


def cut(comment):
    return [comment[span.start : span.end] for span in passages(comment)]


@given(st.text(max_size=LONGEST_WITHOUT_PASSAGES))
def test_a_short_comment_has_no_passages(comment):
    assert passages(comment) == []


@given(comments)
def test_passages_are_distinct_parts_that_start_with_text(comment):
    spans = passages(comment)
    assert len(set(spans)) == len(spans)
    for start, end, *_ in spans:
        assert 0 <= start < end <= len(comment)
        assert not comment[start].isspace()


@given(comments)
def test_all_of_a_long_comment_is_in_one_brief_passage(comment):
    comment += f" {CALM * 10}"
    brief = [span for span in passages(comment) if span.is_brief]
    assert max(span.end - span.start for span in brief) <= 160
    assert not any(first.overlaps(second) for first, second in pairwise(brief))
    covered = {at for span in brief for at in range(span.start, span.end)}
    assert all(at in covered or character.isspace() for at, character in enumerate(comment))


@given(comments)
def test_the_passages_together_are_at_most_twelve_times_the_comment(comment):
    assert sum(map(len, cut(comment))) <= (1 + 2 + 3 + 2 + 4) * len(comment)


@given(comments, comments, st.sampled_from(["\n", ". ", "。"]))
def test_a_sentence_is_a_passage_whatever_surrounds_it(before, after, stop):
    assert "Get lost, clown!" in cut(f"{CALM * 8}{before} then{stop}Get lost, clown! {after}")


def test_two_or_three_sentences_in_a_row_are_a_passage():
    found = cut(f"{CALM * 10}I know where you live. I have a bat. See you soon. {CALM * 10}")
    assert "I know where you live. I have a bat." in found
    assert "I know where you live. I have a bat. See you soon." in found


def test_text_without_punctuation_is_cut_between_words():
    found = cut("and so on " * 30 + "you clown " + "and so on " * 30)
    assert set(" ".join(found).split()) == {"and", "so", "on", "you", "clown"}
    assert min(len(passage) for passage in found if "you clown" in passage) < 150


@given(st.integers(60, 90))
def test_abuse_that_runs_on_from_calm_words_is_in_a_fragment_of_few_words(before):
    found = cut("so on " * before + "you clown " + "so on " * 60)
    assert min(len(passage.split()) for passage in found if "you clown" in passage) <= 8


@pytest.mark.parametrize("stop", ["… ", "...", ".", "!", " 😡 ", "!😡 ", ".** ", ".” "])
def test_a_sentence_ends_as_people_end_it(stop):
    found = cut(f"{CALM * 8}So it goes{stop}Get lost, clown{stop}Fine by me. {CALM * 8}")
    assert f"Get lost, clown{stop}".strip() in found


def test_a_number_an_address_or_initials_end_no_sentence():
    sentence = "J.R. paid 3.50 at example.org today."
    assert sentence[5:] in cut(f"{CALM * 8}{sentence}")


@pytest.mark.parametrize(
    "sentence", ["See https://example.org/search?q=clown today.", "Did Dr. Dick write that?"]
)
def test_a_link_or_a_title_ends_no_sentence(sentence):
    comment = f"{CALM}{sentence}"
    assert [comment[start:end] for start, end, *_ in sentences(comment)] == [CALM.strip(), sentence]
