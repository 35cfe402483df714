"""Checks, against the comments themselves, that the side called aggressive is the harsher one."""

import math
import re
from functools import cache

import numpy as np
import pandas as pd

from aggrexp.corpus.corpus import Corpus
from aggrexp.errors import AggrexpError
from aggrexp.tables.cells import excerpt, quoted
from aggrexp.text.word_lists import read_blacklist, read_subjectivity, read_words

_COMMENTS_A_SIDE = 1_000
_CHARACTERS_READ = 1_000
_WORD = re.compile(r"[^\W\d_]+")
# Beside these, a strongly negative word weighs 1 and a strongly positive one -1.
_SWEAR_WORD, _HOSTILE_WORD, _SECOND_PERSON = 2.0, 1.5, 0.5

# The evidence is an AUC: the chance that an "aggressive" comment is harsher than a calm one.
# Labels that say what they mean get more credit, since polite hate beside friendly swearing exists.
_PLAINLY_CALMER = {"stated": 0.3, "custom": 0.44, "none": 0.44}
_PLAINLY_HARSHER = 0.58
# In standard errors from 0.5. Random labels are refused once in 2,000 files, and those under a
# name that says nothing are let through once in 100.
_SURELY_CALMER, _SURELY_HARSHER = -3.3, 2.3


def check_direction(corpus: Corpus) -> None:
    """Refuse labels that seem turned round, or whose direction nothing tells.

    The message quotes comments, so it is for the user's eyes only.
    """
    assumed = corpus.assumed
    if assumed is None or corpus.texts is None or len(set(corpus.labels)) < 2:
        return
    aggressive, calm = _harshness_of_side(corpus, True), _harshness_of_side(corpus, False)
    auc, standard_errors = _compare(aggressive, calm)
    if auc <= _PLAINLY_CALMER[assumed.grounds] and standard_errors <= _SURELY_CALMER:
        fault = f"The labels in column {quoted(corpus.label)} seem to be the wrong way round."
    elif assumed.grounds != "none" or (
        auc >= _PLAINLY_HARSHER and standard_errors >= _SURELY_HARSHER
    ):
        return
    else:
        fault = (
            f"Neither the name of column {quoted(corpus.label)} nor the comments tell which side "
            "is aggressive."
        )
    raise AggrexpError(
        f"{fault} Give --positive {assumed.calm} if comments like {_example(calm, auc < 0.5)} are "
        f"the aggressive ones, or --positive {assumed.aggressive} if those like "
        f"{_example(aggressive, auc >= 0.5)} are."
    )


def _harshness_of_side(corpus: Corpus, side: bool) -> pd.Series:
    """Indexed by comment. The sample has no copies, and does not depend on the rows' order."""
    assert corpus.texts is not None
    rows = np.flatnonzero(corpus.labels == side)
    _, firsts = np.unique(corpus.keys[rows], return_index=True)
    texts = [corpus.texts[row][:_CHARACTERS_READ] for row in rows[firsts[:_COMMENTS_A_SIDE]]]
    return pd.Series([_harshness(text) for text in texts], texts)


def _harshness(text: str) -> float:
    """The weights of its words, damped so that length decides little."""
    words, weights = _WORD.findall(text.lower()), _weights()
    return sum(weights.get(word, 0.0) for word in words) / math.sqrt(max(1, len(words)))


@cache
def _weights() -> dict[str, float]:
    weights = {word: -strength for word, strength in read_subjectivity(None).items()}
    weights |= dict.fromkeys(("you", "your", "yours", "yourself", "u", "ur"), _SECOND_PERSON)
    weights |= dict.fromkeys(read_words("hostile", None), _HOSTILE_WORD)
    return weights | dict.fromkeys(read_blacklist(None, None), _SWEAR_WORD)


def _compare(aggressive: pd.Series, calm: pd.Series) -> tuple[float, float]:
    """The AUC, and how many standard errors it lies above 0.5 (the Mann-Whitney test)."""
    ranks = pd.concat([aggressive, calm]).rank().to_numpy()
    ours, theirs = len(aggressive), len(calm)
    excess = ranks[:ours].mean() - ranks.mean()
    error = ranks.std(ddof=1) * math.sqrt(theirs / (ours * len(ranks)))
    return 0.5 + excess / theirs, excess / error if error else 0.0


def _example(side: pd.Series, is_harsher: bool) -> str:
    """A comment typical of how this side differs: one in ten goes further."""
    ordered = side.sort_values(ascending=not is_harsher, kind="stable")
    return excerpt(ordered.index[len(ordered) // 10])
