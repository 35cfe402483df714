from functools import cache

import numpy as np
import pytest

from aggrexp.errors import AggrexpError
from aggrexp.features.preprocessing import (
    PREPROCESSINGS,
    STEMS,
    TAGS_ONLY,
    components_for,
    preprocess,
)
from aggrexp.text.parse import Parses, parse_comments
from aggrexp.text.spacy_model import DEFAULT_MODEL

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")

FULL = components_for(PREPROCESSINGS)
SENTENCE = "Maria Lopez fed the dogs!"
DEP = "fed_ROOT_fed the_det_dogs dogs_dobj_fed !_punct_fed"
TOKENS = {
    "TOK": "maria lopez fed the dogs !",
    "TOKPOS": "maria_PROPN lopez_PROPN fed_VERB the_DET dogs_NOUN !_PUNCT",
    "TOKPOSS": "maria PROPN lopez PROPN fed VERB the DET dogs NOUN ! PUNCT",
    "TOKNER": "maria lopez PERSON fed the dogs !",
    "TOKNERR": "PERSON fed the dogs !",
    "LEM": "maria lopez feed the dog !",
    "LEMPOS": "maria_PROPN lopez_PROPN feed_VERB the_DET dog_NOUN !_PUNCT",
    "LEMPOSS": "maria PROPN lopez PROPN feed VERB the DET dog NOUN ! PUNCT",
    "LEMNER": "maria lopez PERSON feed the dog !",
    "LEMNERR": "PERSON feed the dog !",
    "CHNK": "maria_lopez fed the_dogs !",
    "CHNKNER": "maria_lopez PERSON fed the_dogs !",
    "CHNKNERR": "PERSON fed the_dogs !",
    "DEP": f"maria_compound_lopez lopez_nsubj_fed {DEP}",
    "DEPNER": f"maria_compound_lopez lopez_nsubj_fed PERSON {DEP}",
    "DEPNERR": f"PERSON {DEP}",
    "POS": "PROPN PROPN VERB DET NOUN PUNCT",
}
DEBT = "She owes 20 dollars to the old London bank."
ODD = ("", "   ", "?!", "🙄", ":-) ...", "NA", "null", "None", "007", "1e5", "ｉｄｉｏｔ", "don’t")
MIXED = (
    *ODD,
    SENTENCE,
    DEBT,
    "=1+1 <script>\x00 see https://example.org/a1b2\n\nI have been there. New\nYork has, too",
    "That is what he did, but Ann Lee Bob Ray and the_dogs won't go if it's May 3rd",
)


@cache
def parsed(comments, components=FULL):
    return Parses.from_records(parse_comments((DEFAULT_MODEL, components), list(comments)))


def view(comment, name, lowercase=True):
    return " ".join(preprocess(parsed((comment,)), name, lowercase).as_lists()[0])


def test_the_names():
    assert len(PREPROCESSINGS) == 68
    assert set(TOKENS) == set(STEMS)
    assert TAGS_ONLY == ("POS", "POSSTOP", "POSALPHA", "POSSTOPALPHA")
    with pytest.raises(AggrexpError, match=r"'TOKK'.*DEPNERR.*STOPALPHA"):
        components_for(["TOKK"])


@pytest.mark.parametrize("stem", TOKENS)
def test_stems(stem):
    assert view(SENTENCE, stem) == TOKENS[stem]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("TOKSTOP", "owes 20 dollars old london bank ."),
        ("TOKALPHA", "she owes dollars to the old london bank"),
        ("TOKSTOPALPHA", "owes dollars old london bank"),
        ("LEMPOSSTOPALPHA", "owe_VERB dollar_NOUN old_ADJ london_PROPN bank_NOUN"),
        ("LEMPOSSSTOPALPHA", "owe VERB dollar NOUN old ADJ london PROPN bank NOUN"),
        ("POSSTOPALPHA", "VERB NOUN ADJ PROPN NOUN"),
        ("CHNKSTOP", "owes 20_dollars old_london_bank ."),
        ("CHNKNERSTOPALPHA", "owes dollars MONEY old_london_bank GPE"),
        ("CHNKNERRSTOP", "owes MONEY old_GPE_bank ."),
        ("DEPNERRSTOPALPHA", "owes_ROOT_owes MONEY old_amod_bank GPE bank_pobj_to"),
    ],
)
def test_filters_act_before_joining(name, expected):
    assert view(DEBT, name) == expected


def test_filters_look_at_the_word_and_not_its_lemma():
    assert view("They went", "LEMSTOP") == "go"
    assert view("They go", "LEMSTOP") == ""


def test_an_entity_goes_with_the_last_of_its_tokens():
    assert view("We met in 1999", "TOKNERR") == "we met in DATE"
    assert view("We met in 1999", "TOKNERRALPHA") == "we met in"
    assert view("We met in 1999", "TOKNERALPHA") == "we met in"


def test_a_replaced_entity_is_replaced_as_a_head_too():
    assert view("We love sunny Spain", "DEPNERR").endswith("sunny_amod_GPE GPE")


def test_case_can_be_kept():
    assert view(SENTENCE, "CHNK", lowercase=False) == "Maria_Lopez fed the_dogs !"


def test_plain_tokens_need_no_network():
    assert components_for(["TOK", "TOKSTOP", "TOKALPHA", "TOKSTOPALPHA"]) == frozenset()


@pytest.mark.parametrize("name", PREPROCESSINGS)
def test_a_view_is_the_same_from_the_least_parse_and_in_any_company(name):
    tokens = preprocess(parsed(MIXED), name, lowercase=True)
    least = preprocess(parsed(MIXED, components_for([name])), name, lowercase=True)
    assert np.array_equal(tokens.ids, least.ids)
    assert tokens.terms == least.terms
    assert [" ".join(row) for row in tokens.as_lists()] == [view(text, name) for text in MIXED]
    assert len(set(tokens.terms)) == tokens.n_terms
    assert all(term.split() == [term] for term in tokens.terms)


@pytest.mark.parametrize("comments", [(), ("", " ")])
def test_nothing_at_all(comments):
    for name in PREPROCESSINGS:
        tokens = preprocess(parsed(comments), name, lowercase=True)
        assert tokens.as_lists() == [[] for _ in comments]
        assert (len(tokens), tokens.n_terms) == (len(comments), 0)
