"""The small encoder that stands between the n-grams and the general detector."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit
from support import NGRAMS_ONLY, comments

from aggrexp import load_corpus
from aggrexp.blocks.kinds import EncoderBlock
from aggrexp.config import load_settings
from aggrexp.models.band import Band
from aggrexp.models.recipe import Decision, Recipe
from aggrexp.models.safeguards import Safeguards, Scored, SecondScreen, Stages, score_comments
from aggrexp.models.storage import load_detector, save_detector
from aggrexp.search.finalists import NGRAMS
from aggrexp.search.finishing import finish
from aggrexp.search.workspace import open_workspace
from aggrexp.service.served import ServedModel, Unsettled
from aggrexp.text.alarms import Alarms

BOTH = ["minilm", "toxic-bert"]
LONG = "We walked along the cliffs, and had lunch by the harbour. " * 5
SAFEGUARDS = Safeguards(
    band=Band(below=3, above=3),
    second=SecondScreen(
        decision=Decision(weights=(0, 1), bias=0, threshold=0.5), band=Band(below=1, above=1)
    ),
    alarms=Alarms(hostile=frozenset({"idiot"}), groups=frozenset({"muslims"})),
)


def through(text, first, second):
    """The comment's log-odds, and the stages that saw it. The examination gives 0.5."""
    seen = []

    def stage(name, value):
        def score(texts, owners):
            seen.extend([name] * (text in texts))
            return np.where([each == text for each in texts], value, -20.0)

        return score

    examine = stage("examine", 0.5)
    stages = Stages(stage("first", first), lambda *a: examine(*a)[:, None], stage("second", second))
    scored = score_comments([text], SAFEGUARDS, str, stages)
    return scored.worst(scored.log_odds)[0], seen[-1]


@pytest.mark.parametrize(
    ("text", "first", "second", "expected"),
    [
        ("Hello", -9, 0, (-9, "first")),
        ("Hello", 9, 0, (9, "first")),
        ("Hello", -2, -5, (-5, "second")),
        ("Hello", -2, 5, (5, "second")),
        ("Hello", -2, 0.2, (0.5, "examine")),
        ("What an idiot", -9, -9, (0.5, "examine")),
        ("What an idiot", -9, 5, (5, "second")),
        ("Muslims live here", -9, -9, (0.5, "examine")),
        ("Muslims live here", 9, 9, (0.5, "examine")),
        (f"{LONG}Muslims live here.", 9, 5, (5, "second")),
    ],
)
def test_each_screen_settles_what_is_clear_to_it_but_no_alarm(text, first, second, expected):
    assert through(text, first, second) == expected


def test_a_long_comment_gets_several_tries_at_the_bounds_of_its_worst_part():
    abuse = "Sit down. Hush now."

    def suspects_the_longest(texts, owners):
        return np.array([len(text) / 1000 if abuse in text else -9 for text in texts]) - 0.5

    def knows_it_alone(texts, owners):
        return np.where([text == abuse for text in texts], 5.0, -5.0)[:, None]

    comment = f"{LONG * 3}{abuse} {LONG * 3}"
    scored = score_comments(
        [comment], SAFEGUARDS, str, Stages(suspects_the_longest, knows_it_alone)
    )
    assert scored.worst(scored.log_odds)[0] > 0


def test_batches_joined_are_as_one_batch():
    def by_length(texts, owners):
        return np.sin(list(map(len, texts)))

    stages = Stages(by_length, lambda *a: by_length(*a)[:, None] / 2, by_length)
    texts = ["Hello", LONG + "You idiot.", "", LONG * 2, "What an idiot", LONG[7:]]
    whole, *parts = (
        score_comments(some, SAFEGUARDS, str, stages) for some in (texts, texts[:2], texts[2:])
    )
    joined = Scored.joined(parts)
    assert joined.spans == whole.spans and whole.examined.any()
    for name in ("owners", "screened", "log_odds", "examined"):
        assert list(getattr(joined, name)) == list(getattr(whole, name))


def finished(encoders, rows=600, **changes):
    blocks = (*NGRAMS.blocks, EncoderBlock(name="toxic-bert", refined=True))
    settings = load_settings(None, NGRAMS_ONLY | changes)
    with open_workspace(load_corpus(comments(rows)), settings) as work:
        return finish(work, Recipe(members=(NGRAMS.changed(blocks=blocks),)), encoders)


@pytest.mark.usefixtures("tiny_catalogue")
def test_it_takes_a_small_encoder_enough_labels_and_no_cap_that_it_would_break():
    assert finished(BOTH).second_screen.member.blocks[0].name == "minilm"
    assert finished(["toxic-bert"]).second_screen is None
    assert finished(BOTH, rows=150).second_screen is None
    assert finished(BOTH, **{"finals.cascade_loss": 0}).second_screen is None
    assert finished(BOTH, **{"finals.max_latency_ms": 50}).second_screen is None


@pytest.mark.usefixtures("tiny_catalogue")
def test_a_stored_model_and_the_service_score_as_the_fitted_one(tmp_path):
    detector, texts = finished(BOTH), [*comments(900)["text"][600:], LONG + "You imbecile."]
    expected = detector.log_odds(texts)
    without = replace(detector, second_screen=None)
    assert without.scored(texts).examined.sum() > detector.scored(texts).examined.sum()

    save_detector(detector, tmp_path)
    served = ServedModel(load_detector(tmp_path), {})
    answers = [
        served.examine([each])[0] if isinstance(each, Unsettled) else each
        for each in served.screen(texts)
    ]
    assert [each["probability"] for each in answers] == pytest.approx(expit(expected), abs=1e-5)
