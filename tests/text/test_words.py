import pytest
from hypothesis import given
from thesis_text import noisy_text

from aggrexp.text import memo
from aggrexp.text.words import split_sentences, split_words


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Where's... my umbr3ll@s h!ding?", "Where s my umbr3ll@s h!ding"),
        ("She's late!... Yes; --AGAIN@OOF!!!", "She s late Yes AGAIN@OOF"),
        ("I'm sure they'd say we couldn't", "I m sure they d say we couldn t"),
        ("a well-known e-book", "a wellknown ebook"),
        ("tea/coffee,milk—sugar---cream", "tea coffee milk sugar cream"),
        ('("quoted") *starred* **bold** d*** $ailors', "quoted starred bold d*** $ailors"),
        ("five o'clock", "five o'clock"),
        (":-) ... ?! 🙂", ""),
    ],
)
def test_words(text, words):
    assert [word.text for word in split_words(text)] == words.split()


def test_numbers_and_addresses_are_single_words():
    words = split_words("1,250 $3.50, 2nd https://example.org/a/b ann@example.org")
    assert [word.kind for word in words] == ["number", "number", "word", "address", "address"]


def test_sentences_end_at_marks_before_space_and_at_line_breaks():
    text = "It cost 3.50 today. Really?! yes\n\nno mark here\n:-)\nEnd..."
    expected = ["It cost 3.50 today.", "Really?!", "yes", "no mark here", "End..."]
    assert split_sentences(text) == expected


@given(noisy_text)
def test_every_sentence_has_a_word_and_every_word_a_sentence(text):
    sentences = [split_words(sentence) for sentence in split_sentences(text)]
    assert all(sentences)
    assert [word for words in sentences for word in words] == split_words(text)


def test_a_memo_is_bounded(monkeypatch):
    monkeypatch.setattr(memo, "MAX_ENTRIES", 10)
    lengths = memo.Memo(len)
    assert [lengths["x" * n] for n in range(200)] == list(range(200))
    assert len(lengths) <= 10
    assert max(map(len, lengths)) <= memo.MAX_KEY_CHARS
