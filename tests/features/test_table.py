import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from thesis_text import MODEL, default_lexicons, noisy_text

from aggrexp.errors import AggrexpError
from aggrexp.features.table import FEATURE_NAMES, FEATURES, compute_features, needs_tagger
from aggrexp.text.comments import MAX_COMMENT_CHARS

COMMENTS = [
    "Stop it, will you? You're a t0tal IDIOT!!",
    "",
    "Thanks; the newer draft reads better...\nWho wrote it?",
    "   ",
    "?!",
    "🙂",
    ":-) ...",
    "<script>=1+1",
]
WITHOUT_TAGS = [name for name in FEATURE_NAMES if not needs_tagger([name])]


def compute(comments, names=FEATURE_NAMES):
    return compute_features(comments, default_lexicons(), MODEL, names)


def test_the_indices_run_from_0_to_67():
    assert [feature.position for feature in FEATURES.values()] == list(range(68))


def test_the_names_are_those_of_the_published_matrix(shared_data):
    with (shared_data / "thesis" / "wiki_features.csv").open() as table:
        assert table.readline().split(",")[:68] == list(FEATURE_NAMES)


def test_the_docs_list_every_feature():
    page = (Path(__file__).parents[2] / "docs" / "features.md").read_text(encoding="utf-8")
    rows = [
        f"| {feature.position} | `{name}` | {feature.definition} | {'yes' * feature.needs_tags} |"
        for name, feature in FEATURES.items()
    ]
    assert [line for line in page.splitlines() if line[2:3].isdigit() and line[0] == "|"] == rows


def test_a_value_depends_neither_on_the_batch_nor_on_the_other_names():
    values = compute(COMMENTS)
    assert (values.shape, values.dtype) == ((len(COMMENTS), 68), np.float64)
    assert np.array_equal(values, np.vstack([compute([comment]) for comment in COMMENTS]))
    assert np.array_equal(values[::-1], compute(COMMENTS[::-1]))
    assert np.array_equal(values, np.hstack([compute(COMMENTS, [n]) for n in FEATURE_NAMES]))


@pytest.mark.filterwarnings("error")
def test_comments_without_words():
    values = compute(["", "   ", "?!", "🙂", ":-) ..."])
    assert np.isfinite(values).all()
    assert not values[0].any()
    assert not values[:, FEATURE_NAMES.index("word_count")].any()
    assert compute([]).shape == (0, 68)


@given(noisy_text)
def test_every_value_is_finite_and_not_negative(text):
    values = compute([text])
    assert np.isfinite(values).all()
    assert (values >= 0).all()


@pytest.mark.parametrize("unit", [*"y1$!.,-*'@ \u0301", "a ", "a*", "a@", "a-", ". ", "aaabbb"])
def test_the_longest_repetitive_comments(unit):
    """Work that is quadratic in the length would make this test take minutes."""
    text = f"a{unit * MAX_COMMENT_CHARS}"[: MAX_COMMENT_CHARS - 1] + "b"
    assert np.isfinite(compute([text], WITHOUT_TAGS)).all()


def test_an_unknown_name_is_refused_with_the_valid_ones():
    with pytest.raises(AggrexpError, match=r"'word_cuont'.*word_count"):
        compute(["a"], ["word_cuont"])


def test_stored_lexicons_and_plain_features_need_no_heavy_import(tmp_path):
    default_lexicons().save(tmp_path / "lexicons.json")
    names = list(WITHOUT_TAGS)
    script = f"""
import sys
for absent in "spacy nltk sklearn pandas enchant better_profanity vaderSentiment".split():
    sys.modules[absent] = None
from aggrexp.features.table import compute_features
from aggrexp.text.lexicons import Lexicons
print(compute_features({COMMENTS!a}, Lexicons.load("lexicons.json"), "none", {names}).tolist())
"""
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert printed.strip() == str(compute(COMMENTS, names).tolist())
