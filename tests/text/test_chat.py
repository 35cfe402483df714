import pytest
from hypothesis import given
from hypothesis import strategies as st

from aggrexp.text.chat import spelt_out


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("❤️ you", "(red heart) you"),
        ("you are a 🤡🤡🤡", "you are a (clown face)"),
        ("so silly 🤦🏿‍♀️👍🏻", "so silly (person facepalming, thumbs up)"),
        ("🖕", "(fuck you)"),
        ("#KillYourself #go_away #BBCNews", "#Kill Yourself #go away #BBC News"),
        ("you _clown_, **get lost**", "you clown, get lost"),
        ("f*** off, b****", "fuck off, bitch"),
        ("F***k this f****ing s**t", "fuck this fucking shit"),
        ("the A55 or the A5s", "the A-55 or the A-5s"),
        ("Try **plan A** first", "Try plan A first"),
    ],
)
def test_chat_is_spelt_out(typed, meant):
    assert spelt_out(typed).split() == meant.split()


@pytest.mark.parametrize(
    "text",
    ["snake_case_name", "2*3*4 and x**2", "C# is #1", "example.org/#MyPage", "a p******* ✓", "A*"],
)
def test_code_and_other_marks_stay(text):
    assert spelt_out(text) == text


@given(st.text("abfs ABC.,!'\né猫"))
def test_plain_text_stays(text):
    assert spelt_out(text) == text
