import html
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aggrexp.service.spans import located
from aggrexp.text.comments import as_read


def marked(sent, word, passage=None):
    reasons = {"passage": passage, "words": [{"word": word, "effect": 1.0}]}
    return located(sent, as_read([sent])[0], reasons)


FILLERS = [
    "idiots",
    "😀",
    "a<b",
    "<br>",
    "&amp;",
    "&lt;i&gt;",
    "\r\n",
    " " * 20,
    "cafe\u0301",
    "<p>",
]
FORMS = ["crétin", "CRÉTIN", "cre\u0301tin", "cr&eacute;tin", "cr<b>ét</b>in"]
fillers = st.lists(st.sampled_from([*FILLERS, '<a href="/crétin">', "crétins"])).map(" ".join)


@given(fillers, st.sampled_from(FORMS), fillers)
def test_a_word_is_found_once_however_it_was_written(before, form, after):
    (word,) = marked(f"{before} ({form}), {after}", "crétin").words
    assert (word.begin, word.text) == (len(before) + 2, form)


@given(st.text())
def test_each_word_of_any_text_is_located_as_itself(sent):
    for word in as_read([sent])[0].split():
        if word.isalpha() and "<" not in sent:
            texts = [html.unescape(each.text) for each in marked(sent, word.lower()).words]
            assert word in [unicodedata.normalize("NFC", text) for text in texts]


def test_only_the_words_of_the_passage_are_marked():
    sent = "Thank you.<br>Now go away, <i>you</i> fool! I like you."
    found = marked(sent, "you", "Now go away, you fool!")
    assert sent[found.passage.begin : found.passage.end] == "Now go away, <i>you</i> fool!"
    assert [word.begin for word in found.words] == [sent.index("you</i>")]


def test_a_word_inside_a_tag_points_to_the_tag():
    (word,) = marked('Look <img alt="idiot"> here', "idiot").words
    assert word.text == '<img alt="idiot">'


@pytest.mark.parametrize(
    ("sent", "word", "written"),
    [
        ("I <3 cats, you stupid idiot >:(", "idiot", "idiot"),
        ("you are <a total idiot> ok", "total", "total"),
        (r"You\'re an idiot", "you're", r"You\'re"),
        (r"<a href=\"/idiot\">you</a>\nidiot", "idiot", "idiot"),
        (r"\u0442\u044b\n\u0434\u0443\u0440\u0430\n", "ты", r"\u0442\u044b"),
        ("you id&lt;b&gt;io&lt;/b&gt;t", "idiot", "id&lt;b&gt;io&lt;/b&gt;t"),
    ],
)
def test_tags_and_escapes_are_those_that_the_model_reads_as_such(sent, word, written):
    (found,) = marked(sent, word).words
    assert (found.begin, found.text) == (sent.rindex(written), written)


def test_a_model_that_reads_markup_as_it_stands_has_its_words_found():
    sent = r"You\'re a <b>clown</b>"
    reasons = {"passage": None, "words": [{"word": w.lower(), "effect": 1} for w in sent.split()]}
    assert [word.text for word in located(sent, sent, reasons).words] == sent.split()
