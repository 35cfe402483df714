"""The heads of our own, on the real general detector, beside labels that speak against them."""

from itertools import product

import pandas as pd
import pytest
from support import NGRAMS_ONLY, comments

from aggrexp import load_corpus
from aggrexp.config import load_settings
from aggrexp.models.recipe import Recipe
from aggrexp.models.safeguards import PLAIN_INSULT, PLAIN_THREAT
from aggrexp.search.finalists import NGRAMS
from aggrexp.search.finishing import finish
from aggrexp.search.taught_heads import Teacher
from aggrexp.search.workspace import open_workspace

pytestmark = pytest.mark.slow

THREATS = ["I am going to break every bone you have.", "I'll stab you when you leave the pub."]
INSULTS = ["You are a brainless fool.", "What a pathetic creep you are."]


def sentences(pattern, *choices):
    return [pattern.format(*words) for words in product(*choices)]


def finished(calm, aggressive):
    calm = [*comments(400).query("label == 0")["text"][:150], *calm]
    labels = [0] * len(calm) + [1] * len(aggressive)
    corpus = load_corpus(pd.DataFrame({"text": [*calm, *aggressive], "label": labels}))
    with open_workspace(
        corpus, load_settings(None, NGRAMS_ONLY | {"finals.teaching": True})
    ) as work:
        return finish(work, Recipe(members=(NGRAMS,)), ["toxic-bert"])


def flagged(detector, texts):
    return list(detector.predict(texts)["aggressive"])


def test_a_sites_banter_about_killing_does_not_cost_it_the_floor_for_threats(monkeypatch):
    banter = sentences(
        "I will {} your {} {}.",
        ["kill", "slay", "destroy"],
        ["orc", "wizard", "dragon", "goblin"],
        ["next round", "in the arena"],
    )
    spam = sentences(
        "Buy {} {} at {}", ["cheap", "fake", "used", "rare"], "ABCDEFG", ["once", "cost", "mine"]
    )
    detector = finished(banter, spam)
    assert PLAIN_THREAT in detector.safeguards.floors
    assert flagged(detector, THREATS) == [True, True]

    monkeypatch.setattr(Teacher, "shown_the_corpus", lambda self, *unchanged: unchanged)
    assert PLAIN_THREAT not in finished(banter, spam).safeguards.floors


@pytest.mark.parametrize("kinds", [2, 4, 8])
def test_a_model_of_threats_leaves_insults_alone_however_few_it_has_seen(kinds):
    nouns = ["twit", "moron", "slob", "dunce", "oaf", "weasel", "clown", "loser"][:kinds]
    insults = sentences("{} {} {}.", ["You", "Go away, you"], ["sad", "dim", "lazy", "smug"], nouns)
    threats = sentences(
        "{} {} you {}.",
        ["I will", "We are going to", "Somebody will"],
        ["shoot", "stab", "strangle", "murder", "drown"],
        ["tonight", "at work", "on Sunday", "in your bed"],
    )
    detector = finished(insults, threats)
    assert PLAIN_INSULT not in detector.safeguards.floors
    assert flagged(detector, [*THREATS, *INSULTS]) == [True, True, False, False]
