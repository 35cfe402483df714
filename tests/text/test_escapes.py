import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aggrexp.text.comments import as_read
from aggrexp.text.escapes import unescaped


@pytest.mark.parametrize(
    ("escaped", "text"),
    [
        (r"Fine.\nYou don\'t.", "Fine.\nYou don't."),
        (r"a\\xc2\\xa0b\\n\\nc", "a\xa0b\n\nc"),
        (r"caf\xe9 \u2019 \ud83d\ude44 \U0001f644", "café ’ 🙄 🙄"),
        (r"\x69diot", "idiot"),
        (r"¯\_(ツ)_/¯ \o/ \xyz \u12", None),
    ],
)
def test_escapes_read_as_their_characters(escaped, text):
    assert unescaped(escaped) == (text or escaped)


@given(st.text(st.sampled_from('ab \n\t"’🙄')))
def test_a_comment_that_was_left_as_json_reads_as_the_comment(text):
    assert as_read([json.dumps(text)[1:-1]]) == as_read([text])


@given(st.text(st.sampled_from("\\\\\\nxuUd80f")))
def test_any_backslashes_give_valid_text(text):
    assert len(unescaped(text).encode()) <= len(text)
