"""The value of every feature, worked out from its definition."""

import pytest
from thesis_text import features_of

from aggrexp.features.table import FEATURE_NAMES

EXPECTED = {
    "I painted 12 wonderful boats. Paint a boat!\nWell-known painters": {
        "word_count": 10,
        "sentence_count": 3,
        "paragraph_count": 1,
        "long_words_count": 3,
        "max_wordlength": 9,
        "average_wordlength": 49 / 9,
        "median_wordlength": 5,
        "longest_sent_len": 5,
        "avg_sent_len": 10 / 3,
        "median_sent_len": 3,
        "shortest_sent_len": 2,
        "whitespace_ratio": 9 / 63,
        "non_alphanum_ratio": 3 / 54,
        "per_sent__one_char_word": 2 / 3,
        "per_sent__paragraphs": 1 / 3,
        "per_words__long_words": 3 / 10,
        "per_words__numbers": 1 / 10,
        "type_to_token_ratio": 8 / 10,
    },
    "Thanks, bruh: nice but horrible zxqv. That IDIOT won't see 3 muddle-headed idiots.": {
        "in_dictionary": 11,
        "urbanDict_only": 1,
        "unknown_word_count": 1,
        "polite_words_count": 1,
        "blacklisted_words_count": 2,
        "blacklist_CAPS": 1,
        "per_sent__urbanDict_only": 1 / 2,
        "per_sent__unknown_words": 1 / 2,
        "per_sent__blacklisted_words": 1,
        "per_words__urbanDict_only": 1 / 14,
        "per_words__unknown_words": 1 / 14,
        "per_words__blacklisted_words": 2 / 14,
    },
    "I won't call 2 nice horrible": {
        "subj_ratio": 2 / 6,
        "subj_pos_ratio": 0.5 / 6,
        "subj_neg_ratio": 1 / 6,
    },
    "Well... “fine” (it's *so*) — or not; yes -- no,, why?!? Go!": {
        "exclamation_ratio": 2 / 7,
        "period_ratio": 3 / 7,
        "questionmark_ratio": 2 / 7,
        "ellipsis_count": 1,
        "highlighters_count": 6,
        "mdash_count": 2,
        "rep_punc_len_avg": 2.5,
        "per_sent__sent_endings": 7 / 3,
        "per_sent__ellipses": 1 / 3,
        "per_sent__connectors": 5 / 3,
        "per_sent__rep_punc": 2 / 3,
    },
    "I SAW wOw, Anglo-Saxon d*** b@d sooo s l o w 2nd": {
        "spaced_words_count": 1,
        "lengthening_counts": 1,
        "modified_words_count": 2,
        "edit_distance": 3,
        "mixed_case_word_count": 1,
        "noise_count": 2,
        "per_words__all_caps": 1 / 12,
        "per_words__modified_words": 2 / 12,
    },
    "Who bought the bigger car? She can drive the oldest red bus.": {
        "wh_pronouns": 1,
        "per_sent__wh_pronouns": 1 / 2,
        "JJR_ratio": 1 / 3,
        "JJS_ratio": 1 / 3,
        "modal_ratio": 1 / 3,
        "present_ratio": 1 / 3,
        "past_ratio": 1 / 3,
        "per_sent__modal_verbs": 1 / 2,
        "pos_type_ratio": 11 / 12,
    },
    "He spoke more slowly and most clearly.": {"RBR_ratio": 1 / 4, "RBS_ratio": 1 / 4},
    "Close the d00r!!!! It is cold. Please sit down. Take a seat, will you?": {
        "imperative_count": 3,
        "per_sent__imperatives": 3 / 4,
        "per_imperatives__imperative_indirect": 1 / 3,
        "per_imperatives__imperative_polite": 1 / 3,
        "per_imperatives__imperative_strength": 7 / 3,
    },
}


@pytest.mark.parametrize(("text", "expected"), EXPECTED.items())
def test_values(text, expected):
    assert features_of(text, list(expected)) == pytest.approx(expected)


def test_every_feature_has_a_worked_value():
    assert {name for values in EXPECTED.values() for name in values} == set(FEATURE_NAMES)


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("what an i d i o t", 1),
        ("1d10t", 1),
        ("idiooooot", 1),
        ("ｉｄｉｏｔ", 1),
        ("Shut up, you idiot's friend", 2),
        ("the minimum or only option", 0),
        ("Scunthorpe", 0),
        ("classic assessment", 0),
        ("he'll say who're", 0),
    ],
)
def test_blacklisted_words(text, count):
    assert features_of(text)["blacklisted_words_count"] == count


@pytest.mark.parametrize(
    "text", ["see https://example.org/a1b2", "ann@example.org", "$3.50", "2nd"]
)
def test_addresses_and_quantities_are_neither_corrected_nor_noise(text):
    values = features_of(text)
    assert values["modified_words_count"] == values["edit_distance"] == values["noise_count"] == 0


def test_a_curly_apostrophe_equals_a_straight_one():
    assert features_of("I don’t know") == features_of("I don't know")


def test_the_last_of_many_sentences_is_read():
    values = features_of("The sky is calm. " * 400 + "You are a clueless clown.")
    assert (values["sentence_count"], values["blacklisted_words_count"]) == (401, 1)
