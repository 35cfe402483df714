import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aggrexp.text.language import (
    LANGUAGE_NAMES,
    clear_language,
    corpus_language,
    corpus_languages,
    language_name,
)

SENTENCES = {
    "en": "Our train leaves early on Monday morning",
    "de": "Vielen Dank für diesen interessanten Artikel",
    "pt": "Muito obrigado pela ajuda, você é muito gentil",
    "zh": "我觉得这篇文章写得很好",
    "ja": "この記事はとても面白かったです",
    "ru": "Спасибо за интересную статью",
    "ar": "شكرا على هذا المقال الرائع",
    "hi": "यह लेख बहुत अच्छा है",
    "th": "บทความนี้ดีมากเลยครับ",
}


def corpus(**counts):
    return [f"{SENTENCES[code]} {row}" for code, count in counts.items() for row in range(count)]


@pytest.mark.parametrize("code", SENTENCES)
def test_a_sentence_is_identified_even_in_capitals_and_amid_markup(code):
    assert clear_language(SENTENCES[code]) == code
    assert clear_language(f"@sam https://example.org/the/and {SENTENCES[code].upper()} 😂") == code


@pytest.mark.parametrize(
    "comment",
    [
        "",
        "ja genau",
        "😂" * 30,
        "hahahahahahahahahahahahaha",
        "lol u r sooo dum omg wtf lmaooo",
        "wat r u doin 2nite bruh imma b ther",
        "y0u 4r3 4 5tup1d 1d10t m8",
        "уоu аrе а stuрid idiоt аnd а lоsеr",
        "die die die die die die die die",
        "asdkjh qwelkj zxcmnb poiuyt",
        "( ͡° ͜ʖ ͡°) ¯\\_(ツ)_/¯ (╯°□°）╯︵ ┻━┻",
    ],
)
def test_slang_disguises_and_emoji_are_not_foreign(comment):
    assert clear_language(comment) in {None, "en"}


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.text(st.characters(exclude_categories=()), min_size=10))
def test_any_text_gets_a_known_code_or_none(text):
    assert clear_language(text) in {None, *LANGUAGE_NAMES}


@pytest.mark.parametrize(
    ("comments", "language", "languages"),
    [
        (corpus(de=50), "de", ("de",)),
        (corpus(de=97, en=3), "de", ("de",)),
        (corpus(en=90, de=10), "en", ("en", "de")),
        (corpus(en=40, zh=60), "mixed", ("zh", "en")),
        ([], "en", ("en",)),
        ([f"ok {row}" for row in range(200)] + corpus(de=1), "en", ("en",)),
        (corpus(en=50) + [SENTENCES["ru"]] * 50, "en", ("en",)),
    ],
)
def test_a_corpus_has_a_main_language_or_is_mixed(comments, language, languages):
    assert corpus_language(comments) == language
    assert corpus_languages(comments) == languages


def test_names():
    assert language_name("de") == "German"
    assert language_name("xx") == "xx"
