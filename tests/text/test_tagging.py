from thesis_text import MODEL

from aggrexp.text import tagging
from aggrexp.text.spacy_model import load_pipeline
from aggrexp.text.tagging import tag_sentences


def test_tags_are_grouped_by_comment_and_sentence():
    first, empty, last = tag_sentences(["She smiled. Close the door\nWe left!", "", "No."], MODEL)
    assert first == [
        ("She smiled.", ["PRP", "VBD", "."]),
        ("Close the door", ["VB", "DT", "NN"]),
        ("We left!", ["PRP", "VBD", "."]),
    ]
    assert empty == []
    assert [sentence.text for sentence in last] == ["No."]


def test_a_long_comment_is_tagged_in_pieces_without_losing_a_token():
    [sentences] = tag_sentences(["Our neighbours repaired everything. " * 300], MODEL)
    assert [len(sentence.tags) for sentence in sentences] == [5] * 300


def test_spacy_never_sees_a_long_run():
    [[marks], [mixed]] = tag_sentences(["Go" + "!" * 50_000, "(a" * 50_000], MODEL)
    assert len(marks.text) == 50_002
    assert len(marks.tags) <= 4
    assert len(mixed.tags) <= 40


def test_a_full_vocabulary_stops_growing_and_tags_the_same(monkeypatch):
    strings = load_pipeline(MODEL, tagging.COMPONENTS).vocab.strings
    texts = [f"The zorb{n}ling didn't quux{n}ify (really)." for n in range(20)]
    before = len(strings)
    with monkeypatch.context() as patch:
        patch.setattr(tagging, "MAX_STRINGS", 0)
        forgetting = tag_sentences(texts, MODEL)
    assert len(strings) == before
    assert forgetting == tag_sentences(texts, MODEL)
