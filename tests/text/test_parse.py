import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from aggrexp.text import parse
from aggrexp.text.parse import Parses, parse_comments
from aggrexp.text.spacy_model import DEFAULT_MODEL, load_pipeline

FULL = DEFAULT_MODEL, parse.LEMMAS | parse.ENTITIES
TOKENIZER = DEFAULT_MODEL, frozenset()
COMMENTS = ["Olga sold two zorblaxes in Oslo.", "", "Don't you DARE,\nclown!", "NOUN _ IS_ALPHA"]


def spelt(parses, column):
    return [parses.strings[index] for index in column]


def test_the_arrays_hold_what_spacy_found():
    parses = Parses.from_records(parse_comments(FULL, COMMENTS))
    docs = [load_pipeline(*FULL)(" ".join(comment.split())) for comment in COMMENTS]
    tokens = [token for doc in docs for token in doc]
    assert np.diff(parses.offsets).tolist() == [len(doc) for doc in docs]
    assert spelt(parses, parses.word) == [token.text for token in tokens]
    assert spelt(parses, parses.lower[parses.word]) == [token.lower_ for token in tokens]
    assert spelt(parses, parses.lemma) == [token.lemma_ for token in tokens]
    assert spelt(parses, parses.tag) == [token.pos_ for token in tokens]
    assert spelt(parses, parses.relation) == [token.dep_ for token in tokens]
    assert spelt(parses, parses.entity) == [token.ent_type_ for token in tokens]
    assert spelt(parses, parses.word[parses.head]) == [token.head.text for token in tokens]


def test_a_record_does_not_depend_on_its_batch():
    alone = [parse_comments(FULL, [comment])[0] for comment in COMMENTS]
    assert parse_comments(FULL, COMMENTS) == alone


def test_a_full_vocabulary_stops_growing_and_parses_the_same(monkeypatch):
    comments = ["The quuxified frobnitzes were snarfing in Blorvania."]
    nlp = load_pipeline(*FULL)
    with monkeypatch.context() as patch:
        patch.setattr(parse, "_MAX_KEPT_WORDS", 0)
        forgetful = parse_comments(FULL, comments)
    assert "frobnitzes" not in nlp.vocab.strings
    assert not nlp.get_pipe("lemmatizer").cache
    assert parse_comments(FULL, comments) == forgetful


def test_a_long_comment_is_read_to_its_end(monkeypatch):
    monkeypatch.setattr(parse, "_BATCH_CHARACTERS", 100)
    comment = "The garden looks lovely today. " * 70 + "You are a clown."
    parses = Parses.from_records(parse_comments(FULL, ["Hello", comment]))
    assert parses.offsets.tolist() == [0, 1, 426]
    assert spelt(parses, parses.word[-2:]) == ["clown", "."]
    assert parses.head[-2] == len(parses.word) - 4


def test_more_tokens_than_two_bytes_can_count():
    parses = Parses.from_records(parse_comments(TOKENIZER, ["a ", "ab " * 66_000]))
    assert parses.head.tolist() == list(range(66_001))


@given(st.lists(st.text(max_size=40), max_size=3))
def test_no_character_is_lost(comments):
    parses = Parses.from_records(parse_comments(TOKENIZER, comments))
    assert len(parses) == len(comments)
    assert "".join(spelt(parses, parses.word)) == "".join("".join(comments).split())
