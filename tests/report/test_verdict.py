import re
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest

from aggrexp.features.preprocessing import PREPROCESSINGS
from aggrexp.report.figures import style, winner
from aggrexp.report.page import report_page
from aggrexp.report.summary import preprocessing_sentences, summarize
from aggrexp.report.words import driving_words
from aggrexp.search.glossary import explain_block, explain_candidate
from aggrexp.search.learning import LearningCurve


def said(findings, **changes):
    return " ".join(summarize(replace(findings, **changes)))


def test_the_lead_is_the_difference_of_the_printed_scores(project):
    found = project.comments
    best, baseline = found.winner | {"f1": 0.8944}, found.baseline | {"name": "b", "f1": 0.8296}
    assert re.search(r"0.894\..*0.830, .* 0.064 ahead", said(found, winner=best, baseline=baseline))


@pytest.mark.parametrize(
    ("rival", "reason"), [(0.7, "with the best F1"), (0.802, "on cost"), (0.9, "under the limits")]
)
def test_it_says_why_the_winner_won(project, rival, reason):
    found = project.comments
    board = found.candidates("finals").head(2).assign(name=["rival", "winner"], f1=[rival, 0.8])
    best = found.winner | {"name": "winner", "f1": 0.8}
    assert f"It won {reason}" in said(found, winner=best, leaderboard=board)


def test_a_subset_that_flagging_everything_beats_is_not_praised(project):
    found = project.table
    assert "The smallest subset" in said(found)
    poor = found.flag_all_f1 - 0.01
    board = found.leaderboard.assign(f1=found.leaderboard["f1"].clip(upper=poor))
    summary = said(found, leaderboard=board, smallest_subset=found.smallest_subset | {"f1": poor})
    assert "The smallest subset" not in summary and "No subset of the features" in summary


def test_rows_that_the_split_left_out_do_not_raise_the_score_of_flagging_everything(project):
    found = project.table
    share = pd.read_csv("table.csv")["label"][found.scores["position"]].mean()
    expected = pytest.approx(2 * share / (1 + share))
    grown = {name: found.corpus[name] + 100 for name in ("rows", "aggressive")}
    assert replace(found, corpus=found.corpus | grown).flag_all_f1 == expected

    earlier = {name: fact for name, fact in found.corpus.items() if name != "flag_all_f1"}
    assert replace(found, corpus=earlier).flag_all_f1 == expected
    assert replace(found, corpus=earlier | grown).flag_all_f1 < 1


def test_failed_checks_and_the_cascade_are_in_the_verdict(project):
    found = project.comments
    assert len(found.behaviour["checks"]) > 5
    behaviour = found.behaviour | {"failures": ["It misses 9 of 10 plain threats."]}
    serving, best = {"cascade": True, "floors": []}, found.winner | {"examined": 0.25}
    summary = said(found, behaviour=behaviour, serving=serving, winner=best)
    assert "9 of 10 plain threats" in summary and "25% of the comments go on" in summary
    assert "go on" not in said(project.table)
    assert "go on" not in said(found, serving=serving, winner=best | {"examined": 1.0})


def test_a_promised_precision_comes_with_the_mix_that_it_holds_for(project):
    assert "precision of 0.9 is for this corpus's mix" in said(
        project.table, promised_precision=0.9
    )
    assert "mix" not in said(project.table)


def test_the_best_preprocessing_is_named_before_and_after_tuning(project):
    untuned, tuned = preprocessing_sentences(project.comments)
    assert "(tuned)" in tuned and "(tuned)" not in untuned


def test_the_sections_come_in_order_and_each_link_leads_to_one(project):
    points = [{"labels": n, "f1": 0.6, "average_precision": 0.7} for n in (20, 40, 80)]
    found = replace(project.comments, learning=asdict(LearningCurve(points, 0.05, "Label more.")))
    page = report_page(found, {"learning": style.as_png(winner.learning_curve(found))}).decode()
    links = re.findall(r'<a href="#(\w+)"', page)
    assert links[:3] == ["words", "mistakes", "learning"] and links[-2:] == ["subsets", "density"]
    assert [name for name in re.findall(r'<section id="(\w+)"', page) if name in links] == links


def test_a_short_runtime_is_not_shown_as_zero(project):
    board = project.table.leaderboard.assign(runtime_s=0.000432)
    assert b">0.00043</td>" in report_page(replace(project.table, leaderboard=board), {})


def test_no_two_preprocessings_are_explained_alike():
    explained = {explain_block(name).removesuffix(f" ({name})") for name in PREPROCESSINGS}
    assert len(explained) == len(PREPROCESSINGS)
    assert explain_block("LEMPOSSALPHA").startswith(
        "words in their dictionary form, plus their parts of speech, without numbers"
    )


def test_parts_without_an_entry_go_by_their_names():
    explained = explain_candidate({"classifier": "ridge", "blocks": "bert-12", "variant": np.nan})
    assert explained == "The classifier ridge on a pretrained model's reading (bert-12)."


def test_the_words_behind_the_scores_are_found_in_both_directions():
    random = np.random.default_rng(0)
    words = ["f**k", "danke", *(f"word{number}" for number in range(40))]
    texts = [" ".join(random.choice(words, 6)) for _ in range(400)]
    log_odds = [4 * ("f**k" in text) - 4 * ("danke" in text) + random.normal() for text in texts]
    scores = pd.DataFrame({"position": range(400), "log_odds": log_odds})
    found = driving_words(texts, scores, threshold=0.5)
    assert (found.aggressive[0].text, found.calm[0].text) == ("f**k", "danke")
    assert found.aggressive[0].comments == sum("f**k" in text for text in texts)
    assert found.explained > 0.6
    assert (
        driving_words(texts, scores.assign(log_odds=random.normal(size=400)), 0.5).explained < 0.1
    )
    assert driving_words([f"word{row}" for row in range(400)], scores, 0.5) is None
