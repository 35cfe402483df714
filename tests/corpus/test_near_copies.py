import numpy as np
import pandas as pd
import pytest
from support import comments

from aggrexp.corpus.copies import near_copies
from aggrexp.corpus.load import read_corpus
from aggrexp.corpus.split import make_split
from aggrexp.corpus.ties import find_ties

TEXTS = [text for text in comments(400)["text"] if len(text.split()) >= 14][:60]
EXTRA_WORDS = ["indeed", "again", "honestly", "friend", "today"]


def corpus_of(texts, labels, **columns):
    return read_corpus(pd.DataFrame({"text": texts, "label": labels, **columns}), feature_names=[])


def sides_of_each(split, originals):
    """How many sides the copies of each original are on."""
    sides = [split.test, *(valid for _, valid in split.folds)]
    return np.bincount(np.concatenate([np.unique(originals[side]) for side in sides]))


@pytest.mark.parametrize(
    "repost",
    [
        lambda text, n: f"{text} {n}",
        lambda text, n: f"{' '.join(text.split()[:3])} #{n}",
        lambda text, n: f"{text.rstrip('.?!')}{n}",
        lambda text, n: " ".join([*(f"w{ord(letter)}" for letter in text[:30]), str(n)]),
        lambda text, n: f"{text} (copy {n})" if n else text,
        lambda text, n: f"@{EXTRA_WORDS[n]} {text.upper()}{'!' * n} https://example.org/{n}",
        lambda text, n: f"{text} {EXTRA_WORDS[n]}",
    ],
)
def test_near_copies_stay_on_one_side_in_any_row_order(repost):
    texts = np.array([repost(text, n) for text in TEXTS for n in range(5)])
    originals = np.repeat(range(60), 5)
    split = make_split(corpus_of(texts, originals % 2), 5, 0)
    assert sides_of_each(split, originals).tolist() == [1] * 60
    assert len(set(split.units)) >= 55
    backwards = make_split(corpus_of(texts[::-1], originals[::-1] % 2), 5, 0)
    assert sorted(texts[::-1][backwards.test]) == sorted(texts[split.test])


def test_a_template_is_not_one_unit_and_its_reposts_still_are():
    words = sorted({word for text in TEXTS for word in text.split() if word.isalpha()})
    names = [word for word in words if word.islower()][:60]
    template = "Thank you for writing to us about the {} that you bought in our shop last week {}"
    texts = [template.format(name, n) for name in names for n in range(5)]
    originals = np.repeat(range(60), 5)
    split = make_split(corpus_of(texts, originals % 2), 5, 0)
    assert sides_of_each(split, originals).tolist() == [1] * 60
    assert len(set(split.units)) == 60
    assert "300 comments are too much alike" in split.notes[0]


def test_short_comments_and_those_without_words_stay_apart():
    short = [
        "I love you",
        "I hate you",
        "you",
        "love you",
        "😀",
        "😡",
        "123",
        "456",
        "你好",
        "你滚",
    ]
    corpus = corpus_of([*short, *TEXTS], [0, 1] * 35)
    assert len(set(make_split(corpus, 5, 0).units)) == 70


def test_a_fixed_split_leaves_out_near_copies_of_its_test_rows():
    texts = [*TEXTS, f"{TEXTS[0]} again"]
    corpus = corpus_of(texts, [0, 1] * 30 + [0], split=["test"] * 10 + ["train"] * 51)
    assert make_split(corpus, 5, 0).dev.tolist() == list(range(10, 60))


def test_comments_that_differ_only_in_html_are_copies():
    plain = ["you're a clown", "me & you", "😀", "😡"]
    marked_up = ["<b>you&#x27;re</b> a clown", "me &amp; you<br>", "&#128512;", "<p>😡</p>"]
    texts = [*plain, *marked_up, *TEXTS]
    for copies in (near_copies(texts), find_ties(corpus_of(texts, [0, 1] * 34)).copies):
        assert copies[:4].tolist() == copies[4:8].tolist()
        assert len(set(copies[:4])) == 4
