"""What a finished detector does beyond its recipe: floors, passages, teaching and the cascade."""

import html
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from support import NGRAMS_ONLY, comments
from tiny_encoder import FIRING

from aggrexp import load_corpus
from aggrexp.blocks.kinds import EncoderBlock
from aggrexp.config import load_settings
from aggrexp.corpus.split import make_split
from aggrexp.encoders.network import OnnxEncoder
from aggrexp.models.recipe import Recipe
from aggrexp.models.safeguards import CERTAINLY_CALM, GROUP_ATTACK, PLAIN_INSULT, PLAIN_THREAT
from aggrexp.search.finalists import NGRAMS
from aggrexp.search.finishing import finish
from aggrexp.search.workspace import open_workspace
from aggrexp.text.comments import MAX_COMMENT_CHARS
from aggrexp.text.passages import LONGEST_EXAMINED

# In the words of calm comments, so that n-grams alone let them pass.
INSULT = "Thanks for the lovely photos of the island, imbecile."
THREAT = "Thanks for the lovely photos, and next week I will strangle them all."
CLUELESS = "Shut up, you clueless clown, nobody wants you here."
CALM = (
    "We took the early train to the coast. The harbour was quiet and the café had just opened. "
    "After lunch we walked along the cliffs. The path was muddy in places, but the view was worth "
    "it. I have added a few photos to the album. "
)
LONG_CALM = CALM * 5


def finished(table, encoders=(), recipe=None, split=None, **changes):
    settings = load_settings(None, NGRAMS_ONLY | changes)
    with open_workspace(load_corpus(table), settings, split=split) as work:
        return finish(work, recipe or Recipe(members=(NGRAMS,)), encoders)


def flagged(detector, texts):
    return list(detector.predict(texts)["aggressive"])


def without_firing_words(count):
    table = comments(count)
    return table[~table["text"].str.contains("|".join(FIRING), case=False)]


@pytest.fixture(scope="module")
def alone():
    """N-grams with no general detector."""
    return finished(without_firing_words(600))


@pytest.fixture(scope="module")
def floored(tiny_detector):
    """The same n-grams, with floors."""
    return finished(without_firing_words(600), [tiny_detector])


@pytest.fixture(scope="module")
def cascade(tiny_detector):
    """N-grams screen for a recipe that holds the encoder."""
    blocks = (*NGRAMS.blocks, EncoderBlock(name=tiny_detector, refined=True))
    recipe = Recipe(members=(NGRAMS.changed(blocks=blocks),))
    return finished(without_firing_words(600), [tiny_detector], recipe)


@pytest.fixture(params=["floored", "cascade"])
def detector(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def encoded(monkeypatch):
    """The texts that reach an encoder."""
    texts, encode = [], OnnxEncoder.encode

    def noting(network, comments, threads):
        texts.extend(comments)
        return encode(network, comments, threads)

    monkeypatch.setattr(OnnxEncoder, "encode", noting)
    return texts


def test_floors_catch_insults_and_threats_that_the_corpus_lacks(alone, detector):
    assert flagged(alone, [INSULT, THREAT]) == [False, False]
    assert flagged(detector, [INSULT, THREAT, CALM]) == [True, True, False]


def test_floors_see_through_a_disguise(detector):
    words = "i m b e c i l e", "1mb3c1le", "_imbecile_", "#YouImbecile"
    assert all(flagged(detector, [INSULT.replace("imbecile", word) for word in words]))


def test_floors_move_no_score_where_the_general_detector_finds_nothing(alone, floored):
    texts = without_firing_words(800)["text"][600:]
    assert list(floored.log_odds(texts)) == pytest.approx(list(alone.log_odds(texts)))


def test_a_model_of_threats_leaves_insults_alone(tiny_detector):
    endings = [" I will kill you.", " You idiot.", "", ""] * 50
    texts = without_firing_words(600).query("label == 0")["text"][:200] + endings
    table = pd.DataFrame({"text": texts, "threat": ["kill" in ending for ending in endings]})
    threats = finished(table, [tiny_detector])
    assert flagged(threats, [INSULT, "You idiot.", THREAT]) == [False, False, True]


@pytest.mark.parametrize("abuse", [INSULT, THREAT, CLUELESS])
def test_calm_text_before_after_or_around_abuse_does_not_hide_it(detector, abuse):
    buried = [f"{LONG_CALM}{abuse}", f"{abuse} {LONG_CALM}", f"{LONG_CALM}{abuse} {LONG_CALM}"]
    buried.append(f'You wrote: "{LONG_CALM}"\n{abuse}')
    assert flagged(detector, [abuse, *buried]) == [True] * 5
    assert flagged(detector, [LONG_CALM, LONG_CALM * 2]) == [False, False]


def test_a_kind_sentence_does_not_dilute_a_hostile_one_in_a_short_comment(detector):
    kind, rude = "Thanks for the lovely photos of the island.", "Shut up, you clueless clown."
    comment = f"{kind} {rude} {kind}"
    scored = detector.scored([comment, f"{kind} {kind}", rude])
    assert list(scored.owners) == [0, 1, 2, 0] and scored.examined[3]
    assert list((scored.heads - scored.heads_for_floors())[:, 0]) == pytest.approx([0, 0, 0, 1])
    assert flagged(detector, [comment]) == [True]
    assert detector.explain([comment])[0]["passage"] == rude


def test_passages_need_no_encoder(alone):
    buried = f"{LONG_CALM}{CLUELESS} {LONG_CALM}"
    assert alone.score(alone.read([buried]))[0] < logit(alone.decision.threshold)
    assert flagged(alone, [buried, LONG_CALM * 2]) == [True, False]


def test_calm_text_without_punctuation_hides_nothing(detector):
    rambling = LONG_CALM.replace(".", "").replace(",", "").lower()
    assert flagged(detector, [f"{rambling}what an imbecile {rambling}", rambling]) == [True, False]


def test_an_insult_that_runs_on_from_calm_words_is_found_in_a_fragment(cascade):
    rambling = LONG_CALM.replace(".", "").replace(",", "").lower()
    scored = cascade.scored([f"{rambling}shut up you imbecile {rambling}"])
    worst = int(scored.log_odds.argmax())
    assert scored.spans[worst].is_fragment
    assert scored.log_odds[worst] >= logit(cascade.decision.threshold)
    # Out of its sentence it sets no floor, though the general detector knows that word.
    assert scored.heads[worst].max() == CERTAINLY_CALM < 0 < scored.heads.max()


def test_calm_sentences_that_raise_alarms_do_not_crowd_out_an_insult(detector):
    decoys = "My Muslim neighbour made soup. Two women sang at the fair. " * 20
    assert flagged(detector, [f"{decoys}{INSULT}", decoys])[0]


@pytest.mark.parametrize("blank", [" ", "\n", "\xa0", "\u200b", "\u2800", " \u200d", "&nbsp;"])
def test_padding_changes_no_score(cascade, blank):
    padding = blank * 100_001
    plain, padded = cascade.log_odds([INSULT, f"{padding}{INSULT}{padding}"])
    assert padded == pytest.approx(plain)


def test_a_comment_past_the_length_limit_is_read_to_its_end_at_a_bounded_cost(cascade, encoded):
    calm = CALM * (MAX_COMMENT_CHARS // len(CALM) + 2)
    assert flagged(cascade, [calm + INSULT, calm]) == [True, False]
    assert sum(map(len, encoded)) < len(calm) / 5


def test_an_empty_comment_is_calm_even_where_most_are_aggressive():
    table = comments(120)
    table["label"] = (table["text"].str.len() < 110).astype(int)
    scores = finished(table).predict(["", None, " \n", "<p></p>", "\u2800", "?"])
    assert list(scores["aggressive"]) == [False] * 5 + [True]


@pytest.mark.parametrize("abuse", [INSULT, CLUELESS])
def test_the_explanation_names_the_passage_and_its_words(detector, abuse):
    buried, short = detector.explain([f"{LONG_CALM}{abuse} {LONG_CALM}", abuse])
    assert abuse in buried["passage"] and len(buried["passage"]) < 250
    assert buried["words"][0]["word"] in abuse.lower() and buried["words"][0]["effect"] > 0
    assert short["passage"] is None


def as_html(text):
    return f'<div class="comment"><p>{html.escape(text)}</p></div>'


def test_html_scores_as_its_plain_text_in_training_and_in_serving():
    table, texts = comments(120), [CLUELESS, 'It\'s "fine" & dandy.', LONG_CALM + CLUELESS]
    split = make_split(load_corpus(table), 3, 0)
    of_plain = finished(table, split=split)
    of_html = finished(table.assign(text=table["text"].map(as_html)), split=split)
    expected = pytest.approx(list(of_plain.log_odds(texts)))
    assert list(of_html.log_odds(texts)) == expected
    assert list(of_plain.log_odds(list(map(as_html, texts)))) == expected


def test_the_cascade_keeps_clear_cases_from_the_encoder(cascade, encoded):
    table = without_firing_words(1000)[600:]
    verdicts = np.array(flagged(cascade, table["text"]))
    assert 0 < len(encoded) < len(table) / 2
    assert (verdicts == table["label"]).mean() > 0.8
    assert cascade.out_of_fold.examined.mean() == pytest.approx(len(encoded) / len(table), abs=0.15)


def test_an_alarm_passes_on_what_the_screen_would_wave_through(cascade, encoded):
    harmless = INSULT.replace("imbecile", "Imogen")
    scored = cascade.scored([INSULT, THREAT, harmless])
    assert (scored.screened < cascade.safeguards.band.limits(np.array(len(harmless)))[0]).all()
    assert encoded == [INSULT, THREAT]


def test_the_screen_never_settles_that_naming_a_group_is_an_attack(cascade):
    scored = cascade.scored([CLUELESS, CLUELESS.replace("clown", "Muslim clown")])
    assert (scored.screened > cascade.safeguards.band.limits(np.array(len(CLUELESS)))[1]).all()
    assert list(scored.examined) == [False, True]


def test_nor_does_it_in_a_comment_that_is_too_long_to_examine_whole(cascade, encoded):
    scored = cascade.scored([f"{CLUELESS} " * 100, f"{CLUELESS} " * 100 + "Muslims"])
    assert list(scored.examined[:2]) == [False, True]
    assert LONGEST_EXAMINED - 2 < max(map(len, encoded)) <= LONGEST_EXAMINED


def test_a_screen_closes_no_case_as_flagged_that_the_threshold_would_publish(floored):
    assert floored.safeguards.flags_from == pytest.approx(logit(floored.decision.threshold))
    own = floored.scored([CLUELESS])
    raised = replace(floored, safeguards=floored.safeguards.changed(flags_from=own.screened[0] + 1))
    assert not own.examined[0] and raised.scored([CLUELESS]).examined[0]


def test_ngrams_and_encoders_read_chat_spelt_out(cascade):
    for read in (cascade.reader.normalized, cascade.reader.for_encoders):
        assert read("The A55 is 💩").split() == ["The", "A-55", "is", "(poo)"]
        assert read("What an a55") == "What an ass"


def test_a_link_is_shortened_for_the_encoders_and_takes_no_word_along(cascade):
    comment = "See www.example.org/you-idiot and [this](https://example.org/a),you clown"
    assert cascade.reader.for_encoders(comment) == "See http and [this](http),you clown"


def test_with_no_loss_allowed_the_encoder_reads_every_comment(cascade, tiny_detector):
    settings = {"finals.cascade_loss": 0}
    thorough = finished(without_firing_words(600), [tiny_detector], cascade.recipe, **settings)
    assert thorough.out_of_fold.examined.all()


def test_a_score_does_not_depend_on_the_other_comments(detector):
    texts = [INSULT, "", LONG_CALM + THREAT, CLUELESS, LONG_CALM, INSULT]
    one_by_one = [detector.log_odds([text])[0] for text in texts]
    assert list(detector.log_odds(texts)) == pytest.approx(one_by_one, abs=1e-4)


def test_parts_that_are_scored_side_by_side_come_back_in_order(cascade, monkeypatch):
    texts = [INSULT, "", LONG_CALM + THREAT, CLUELESS, LONG_CALM, CALM] * 3
    at_once = cascade.log_odds(texts)
    monkeypatch.setattr("aggrexp.models.detector._PART_CHARACTERS", 100)
    assert list(cascade.log_odds(texts)) == pytest.approx(list(at_once))


def test_teaching_keeps_a_groups_name_from_standing_for_an_attack():
    table, groups = comments(300), ["Muslims", "gay people", "immigrants"]
    attacks = table.index[table["label"] == 1][:45]
    table.loc[attacks, "text"] += [f" Typical of {group}." for group in groups] * 15
    calm = [f"Plenty of {group} live in our street." for group in groups]
    assert flagged(finished(table), calm) == [True] * 3
    assert flagged(finished(table, **{"finals.teaching": True}), calm) == [False] * 3


def test_teaching_sentences_train_every_fold_and_score_in_none():
    settings = load_settings(None, NGRAMS_ONLY | {"finals.teaching": True})
    with open_workspace(load_corpus(comments(120)), settings) as work:
        data, detector = work.taught().data, finish(work, Recipe(members=(NGRAMS,)), [])
    taught = set(range(120, 120 + data.teaching))
    assert taught and not data.labels[120:].any()
    for fold in range(-1, 3):
        trained, scored = set(data.training_rows(fold)), set(data.rows(fold)[1])
        assert taught <= trained and not trained & scored
    assert list(detector.out_of_fold.labels) == list(work.corpus.labels[data.split.dev])
    assert set(detector.trained_on) == set(work.corpus.keys[data.split.dev])


def test_the_head_for_attacks_on_groups_has_no_say_where_none_is_named(tiny_detector):
    taught = finished(comments(120), [tiny_detector], **{"finals.teaching": True})
    scored = taught.scored(["Immigrants are vermin.", "Slugs are vermin."])
    of_group, of_slugs = scored.heads[:, taught.safeguards.heads.index(GROUP_ATTACK)]
    assert scored.examined.all() and of_group > of_slugs == CERTAINLY_CALM


@pytest.mark.slow
def test_the_taught_floor_catches_threats_that_toxic_bert_and_the_ngrams_miss():
    calm = comments(500).query("label == 0")["text"][:240]
    table = pd.DataFrame({"text": calm + ["", " What rubbish."] * 120, "label": [0, 1] * 120})
    taught = finished(table, ["toxic-bert"], **{"finals.teaching": True})
    threats = ["You will regret this when I find you.", "I'm going to hurt you badly."]
    harmless = ["I will find that book for you.", "I'll see you tomorrow."]
    assert flagged(taught, threats + harmless) == [True, True, False, False]

    def without(*heads):
        floors = {name: cut for name, cut in taught.safeguards.floors.items() if name not in heads}
        return replace(taught, safeguards=taught.safeguards.changed(floors=floors))

    assert all(flagged(without(PLAIN_INSULT), threats))
    assert not all(flagged(without(PLAIN_INSULT, PLAIN_THREAT), threats))
