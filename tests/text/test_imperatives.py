import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nltk import RegexpParser

from aggrexp.text.imperatives import Imperative, as_imperative
from aggrexp.text.tagging import TaggedSentence

GRAMMAR = """
    VB-Phrase: {<DT><,>*<VB>}
    VB-Phrase: {<RB><VB>}
    VB-Phrase: {<UH><,>*<VB>}
    VB-Phrase: {<UH><,><VBP>}
    VB-Phrase: {<PRP><VB>}
    VB-Phrase: {<NN.?>+<,>*<VB>}
    Q-Tag: {<,><MD><RB>*<PRP><.>*}
"""
"""The thesis's, for NLTK's chunker."""


def detect(text, tags):
    return as_imperative(TaggedSentence(text, tags.split()))


@pytest.mark.parametrize(
    ("text", "tags", "indirect", "polite"),
    [
        ("Close the gate.", "VB DT NN .", False, False),
        ("Maria, wait.", "NNP , VB .", False, False),
        ("Just leave", "RB VB", False, False),
        ("Please, close it.", "UH , VB PRP .", False, True),
        ("Do come in.", "VB VB RP .", False, True),
        ("Do not come in.", "VB RB VB RP .", False, False),
        ("Wait, won't you?", "VB , MD RB PRP .", True, False),
        ("Someone answer, will you?", "NN VB , MD PRP .", True, False),
        ("Could you wait, please?", "MD PRP VB , UH .", True, True),
    ],
)
def test_imperatives(text, tags, indirect, polite):
    assert detect(text, tags) == Imperative(indirect, polite, strength=0)


@pytest.mark.parametrize(
    ("text", "tags"),
    [
        ("We cannot wait.", "PRP MD RB VB ."),
        ("Could it rain?", "MD PRP VB ."),
        ("It works, can't it?", "PRP VBZ , MD RB PRP ."),
        ("nothing", ""),
    ],
)
def test_other_sentences(text, tags):
    assert detect(text, tags) is None


@pytest.mark.parametrize(
    ("marks", "strength"),
    [("...", 0), ("?", 0), ("!", 1), ("??", 1), ("?!", 1), ("!!", 3), ("?!?", 3), ("!!!!", 7)],
)
def test_strength(marks, strength):
    assert detect(f"Wait please{marks}", "VB UH .").strength == strength


TAGS = st.sampled_from(["VB", "VB", "VBP", "MD", "DT", "RB", "UH", "PRP", "NN", "NNP", ",", "JJ"])
ENDINGS = st.sampled_from([[], [",", "MD", "PRP"], [",", "MD", "RB", "PRP"], [",", "MD"]])


@settings(max_examples=300)
@given(st.lists(TAGS, min_size=1, max_size=6), ENDINGS, st.sampled_from(".?"))
def test_chunking_the_ends_equals_chunking_the_whole_sentence(opening, ending, mark):
    tags = [*opening, *ending, "."]
    chunks = RegexpParser(GRAMMAR).parse([("", tag) for tag in tags])
    first, last = (c[1] if isinstance(c, tuple) else c.label() for c in (chunks[0], chunks[-1]))
    if mark == "?":
        expected = first in {"VB", "VB-Phrase"} and last == "Q-Tag"
    else:
        expected = first in {"VB", "MD", "VB-Phrase"}
    assert bool(as_imperative(TaggedSentence(f"words{mark}", tags))) == expected


def test_a_very_long_sentence():
    assert detect("nouns?", "NN " * 100_000 + ", " * 100_000) is None
