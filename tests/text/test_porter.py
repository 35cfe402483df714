import re

from hypothesis import given, settings
from hypothesis import strategies as st
from nltk.stem.porter import PorterStemmer

from aggrexp.text.dictionary import _files
from aggrexp.text.porter import stem

NLTK = PorterStemmer()
_ENDINGS = """
    s ies sses ied eed ed ing y e ll ly ally fully logy ational tional ency ancy izer bly ently ely
    ously ization ation ator alism iveness fulness ousness ality ivity bility icate ative alize
    icity ical ful ness al ance er ic able ant ement ment ent ion sion ou ism ate ous ive ize at iz
"""
ENDINGS = _ENDINGS.split()


def test_the_dictionarys_words_have_the_stems_that_nltk_gives():
    entries = re.findall(r"^[^/\n]+", _files()[1].read_text(encoding="utf-8").lower(), re.M)
    words = [*entries[::5], "skies", "sky", "dying", "innings", "news", "exceed", "dies", "died"]
    assert [word for word in words if stem(word) != NLTK.stem(word)] == []


@settings(max_examples=300)
@given(st.text("aeybltswé'd", max_size=5), st.lists(st.sampled_from(ENDINGS), max_size=3))
def test_so_has_any_run_of_letters_and_suffixes(start, endings):
    word = start + "".join(endings)
    assert stem(word) == NLTK.stem(word)
