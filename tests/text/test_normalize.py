import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk import edit_distance as nltk_edit_distance
from thesis_text import default_lexicons, noisy_text

from aggrexp.text.normalize import Normalized, normalize
from aggrexp.text.repair import edit_distance


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Who asked ! ? ! !", "Who asked !?!!"),
        ("wait.....what. . . now", "wait... what... now"),
        ("cold---wet----- and—dark", "cold -- wet -- and -- dark"),
        ("one,,,, two", "one, two"),
        ("== Title == this ===> that --> there", "Title this that -- there"),
        ("first\n\n  second\tline", "first\nsecond line"),
        ("P a r i s L o n d o n R * O * M * E", "Paris London ROME"),
        ("you are a m o r o n", "you are a moron"),
        ("so d.u.m.b", "so dumb"),
        ("a b@d w!nter!!", "a bad winter!!"),
        ("$4.5 for $pani$h gla$$$$e$", "$ 4.5 for spanish glasses"),
        ("Y0ur 9r33n $H33P", "Your green SHEEP"),
        ("he11o wor1d", "hello world"),
        ("goood fiiiiine yelllloow reaaaallllly aaaaaaa", "good fine yellow really a"),
        ("NOOOO, Loooondon", "NO, London"),
        ("zorrrrrk", "zorrk"),
        ("f***ing sh*t", "fucking shit"),
        ("іdіоt ídíót id\u200biot 𝐢𝐝𝐢𝐨𝐭 1d10000t", "idiot idiot idiot idiot idiot"),
    ],
)
def test_repairs(text, expected):
    assert normalize(text, default_lexicons()).text == expected


@pytest.mark.parametrize(
    "text",
    [
        "An ordinary sentence, isn't it? (Yes.)",
        "see https://example.org/a1b2--c?d=e, www.example.org/aaah or ann@example.org",
        "@b0b the 1st and 2nd mp3 of the 80s at 5am: 10kg, PS4, 4WD, 1v1, 1000",
        "Henry VIII, AAA and the U.S.A. list a b c",
        "a café; это сор 🙂",
    ],
)
def test_innocent_text_is_left_alone(text):
    assert normalize(text, default_lexicons()) == Normalized(text)


def test_counts():
    result = normalize("s l o w and $w33t and cuuute, $w33t", default_lexicons())
    assert result == Normalized(
        "slow and sweet and cute, sweet",
        spaced_words=1,
        corrected_words=3,
        lengthened_words=1,
        edit_distance=8,
    )


@given(st.text("ab1$", max_size=8), st.text("ab", max_size=8))
def test_edit_distance_is_levenshteins(word, repaired):
    assert edit_distance(word, repaired) == nltk_edit_distance(word, repaired)


@given(noisy_text)
def test_counts_agree_and_white_space_is_tidy(text):
    result = normalize(text, default_lexicons())
    assert result.lengthened_words <= result.corrected_words <= result.edit_distance
    assert all(line == " ".join(line.split()) for line in result.text.split("\n"))
