import pytest
from hypothesis import given
from hypothesis import strategies as st

from aggrexp.config import load_settings
from aggrexp.text.chat import spelt_out
from aggrexp.text.lexicons import Lexicons

LEXICONS = Lexicons.from_settings(load_settings().text)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("❤️ you", "(red heart) you"),
        ("you are a 🏄🏿‍♀️⭐", "you are a (person surfing)"),
        ("nice one 😂🤡🤡", "nice one (clown)"),
        ("🖕🏻", "(fuck you)"),
        ("Nice 🔪 you bought", "Nice (kitchen knife) you bought"),
        ("I will 🔫 you", "I will shoot you"),
        ("ɪᴅɪᴏᴛ 🅸🅳🅸🅾🆃 🇮🇩🇮🇴🇹", "idiot idiot idiot"),
        ("f̶o̶o̶l̶", "fool"),
        ("#KillYourself #go_away #BBCNews #iDiOt", "#Kill Yourself #go away #BBC News #iDiOt"),
        ("you _clown_, **get lost**, id||io||t", "you clown, get lost, idiot"),
        ("f*** off, b****", "fuck off, bitch"),
        ("**f*** you**", "fuck you"),
        ("F***k this f****ing s**t", "fuck this fucking shit"),
        ("Try **plan A** first", "Try plan A first"),
        ("the A55 or the A55s", "the A-55 or the A-55s"),
        ("you id iot, I will ki.ll you", "you idiot, I will kill you"),
        ("you stpuid mron, go klil yourself", "you stupid moron, go kill yourself"),
        ("#gokillyourself YouAreAnIdiot", "#go kill yourself you are an idiot"),
    ],
)
def test_chat_is_spelt_out(typed, meant):
    assert spelt_out(typed, LEXICONS).split() == meant.split()


@pytest.mark.parametrize(
    "text",
    [
        *("snake_case_name", "2*3*4 and x**2", "a || b", "C# is #1", "example.org/?at=#MyPage"),
        *(
            "a p******* ✓",
            "A*",
            "Sarah B**** got A**",
            "char c** is p****",
            "you A55",
            "thanks 😊❤️ 🇫🇷",
            "nice 🐷",
            "Việt café naïve",
        ),
        *(
            "your pen is on youtube",
            "thankyou, it's hit you",
            "the id iot of it",
            "your pen.Is it an Al Jazeera one",
            "whre r u, i cnt c u",
        ),
    ],
)
def test_code_names_and_harmless_marks_stay(text):
    assert spelt_out(text, LEXICONS) == text


@given(st.text("abfs ABC.,!'\né猫"))
def test_plain_text_stays(text):
    assert spelt_out(text, LEXICONS) == text
