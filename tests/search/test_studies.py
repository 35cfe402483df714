from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.feature_selection import RFE, mutual_info_classif
from sklearn.linear_model import LogisticRegression
from support import SMALL, comments, feature_table

from aggrexp import load_corpus
from aggrexp.blocks.kinds import FeatureBlock
from aggrexp.config import load_settings
from aggrexp.features.preprocessing import PREPROCESSINGS
from aggrexp.features.table import FEATURE_NAMES
from aggrexp.search.analysis import classifiers_table, seconds_saved
from aggrexp.search.candidate import finished
from aggrexp.search.data import WHOLE
from aggrexp.search.information import mutual_information
from aggrexp.search.preprocessings import measure_densities, study_blocks, study_preprocessings
from aggrexp.search.rankings import RANKINGS, ScaledRows, rank_features
from aggrexp.search.runner import Runner
from aggrexp.search.sampling import within_max_rows
from aggrexp.search.subsets import study_subsets
from aggrexp.search.workspace import open_workspace
from aggrexp.workers import Workers


def subsets(table, rankings=("t-test",), **changes):
    settings = load_settings(None, SMALL | {"subsets": changes})
    with open_workspace(load_corpus(table), settings) as work:
        data = work.read([FeatureBlock(features=FEATURE_NAMES)])
        data, sizes = rank_features(work.runner, data, rankings)
        return data, finished(list(study_subsets(work.runner, data, sizes)))


def preprocessings(table, **changes):
    settings = load_settings(None, {"jobs": 1, "folds": 2, "preprocessings": changes})
    with open_workspace(load_corpus(table), settings) as work:
        data = work.read(study_blocks(settings.preprocessings))
        return list(study_preprocessings(work.runner, data, measure_densities(work.runner, data)))


@pytest.mark.filterwarnings("error")
def test_every_ranking_finds_the_signal_and_puts_a_constant_last():
    data, results = subsets(feature_table(), tuple(RANKINGS), step=60)
    for per_fold in data.rankings.values():
        assert per_fold[WHOLE][0] == "word_count"
        assert per_fold[WHOLE][-1] == "ellipsis_count"
    assert all(np.isfinite(list(result.metrics.values())).all() for result in results)


def test_rankings_are_fitted_inside_the_folds():
    data, results = subsets(feature_table(120), step=8, classifiers=["logistic"], trials=1)
    labels, valid = data.labels.copy(), data.split.folds[0][1]
    labels[valid] = ~labels[valid]
    flipped, _ = rank_features(Runner(Workers()), replace(data, labels=labels), ["t-test"])
    assert flipped.rankings["t-test"][0] == data.rankings["t-test"][0]
    assert flipped.rankings["t-test"][WHOLE] != data.rankings["t-test"][WHOLE]

    # The folds go by their own rankings, so spoiling the development set's changes no score.
    *per_fold, whole = data.rankings["t-test"]
    spoilt = replace(data, rankings={"t-test": [*per_fold, whole[::-1]]})
    again = finished(list(study_subsets(Runner(Workers()), spoilt, {"t-test": range(1, 68)})))
    assert [result.f1 for result in again] == [result.f1 for result in results]


@pytest.mark.parametrize("changes", [{"solver": "exact"}, {"tuner": "grid"}])
def test_other_solvers_and_tuners_score_much_the_same(changes):
    few = {"step": 99, "classifiers": ["linear_svm", "rbf_svm"]}
    usual, other = (subsets(feature_table(), **few, **c)[1] for c in ({}, changes))
    assert len(other) == len(usual) == 4
    assert other[0].f1 == pytest.approx(usual[0].f1, abs=0.06)
    if "tuner" in changes:
        assert {len(result.trials) for result in other} == {6, 36}


def test_a_large_corpus_is_thinned_in_proportion():
    data, _ = subsets(feature_table(), ())
    data = replace(data, settings=load_settings(None, {"max_rows": 100}))
    rows = data.thinned(data.split.dev)
    assert 98 <= len(rows) <= 100 and set(rows) < set(data.split.dev)
    assert data.labels[rows].mean() == pytest.approx(data.labels.mean(), abs=0.02)


def test_the_guided_search_runs_little_and_accounts_for_the_rest():
    classifiers = ["sgd_svm", "naive_bayes", "logistic", "linear_svm"]
    events = preprocessings(comments(), classifiers=classifiers, tuned=0)
    grid = [f"{name} · {classifier}" for name in PREPROCESSINGS for classifier in classifiers]
    assert sorted(event.name for event in events) == sorted(grid)
    assert 40 < len(finished(events)) <= 0.2 * len(grid)
    assert all(event.skipped for event in events if not event.metrics)
    assert seconds_saved(events) > 0
    assert set(classifiers_table(events)["classifier"]) == set(classifiers)


def test_preprocessings_that_empty_every_comment_do_not_stop_the_study():
    table = comments(60)
    table["text"] = [f"{'!' * (1 + label)} {at}" for at, label in enumerate(table["label"])]
    events = preprocessings(table, search="all", names=["TOK", "TOKALPHA"], tuned=0)
    results = {result.name: result for result in finished(events)}
    assert len(results) == len(events) == 10
    assert results["TOKALPHA · logistic"].metrics["n_features"] == 0


@pytest.mark.parametrize("balance", ["smote", "weights"])
def test_forty_calm_and_twelve_aggressive_rows(balance):
    table = comments().sort_values("label").iloc[np.r_[:40, -12:0]]
    events = preprocessings(table, names=["TOK"], balance=balance, tuned=1)
    assert all(event.metrics and not event.error for event in events)


def test_the_time_budget_skips_all_that_is_not_essential():
    with open_workspace(load_corpus(feature_table()), load_settings(None, SMALL)) as work:
        runner = replace(work.runner, deadline=0)
        data, sizes = rank_features(
            runner, work.read([FeatureBlock(features=FEATURE_NAMES)]), ["t-test"]
        )
        reasons = {event.skipped for event in study_subsets(runner, data, sizes)}
    assert reasons == {"the time budget ran out"}


def test_mutual_information_is_scikit_learns():
    table = feature_table()
    labels = table["label"].to_numpy(bool)
    noisy = np.random.default_rng(0).random(len(labels)) + labels
    X = np.column_stack([table[["word_count", "noise_count", FEATURE_NAMES[5]]], noisy])
    expected = mutual_info_classif(X, labels, random_state=3)
    assert mutual_information(X, labels, 3) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(("share", "weights"), [(0.5, None), (0.1, "balanced")])
def test_recursive_elimination_is_scikit_learns(share, weights):
    X, y = make_classification(400, 12, n_informative=6, weights=[1 - share], random_state=0)
    model = LogisticRegression(solver="newton-cholesky", class_weight=weights, tol=1e-8)
    expected = RFE(model, n_features_to_select=1).fit(X, y).ranking_.argsort()
    assert ScaledRows(X, y.astype(bool), 0).order("rfe").tolist() == expected.tolist()


def test_a_chain_is_tuned_again_after_every_four_features():
    _, results = subsets(
        feature_table(120), classifiers=["rbf_svm"], landmarks=8, step=1, trials=12
    )
    trials = {result.metrics["n_features"]: len(result.trials) for result in results}
    assert [trials[size] for size in range(1, 10)] == [12, 1, 1, 1, 3, 1, 1, 1, 3]


def test_of_a_large_corpus_only_development_rows_are_parsed_and_each_keeps_its_fold():
    settings = load_settings(None, {"jobs": 1, "folds": 3, "max_rows": 150})
    with open_workspace(load_corpus(comments(400)), settings) as work:
        sample = within_max_rows(work)

    def labelled(of, rows):
        return {(of.comments[row], of.data.labels[row]) for row in rows}

    assert 144 <= len(sample.comments) <= 150
    for ours, whole in zip(sample.data.split.folds, work.data.split.folds, strict=True):
        assert sorted(np.concatenate(ours)) == list(range(len(sample.comments)))
        assert labelled(sample, ours[0]) < labelled(work, whole[0])
        assert labelled(sample, ours[1]) < labelled(work, whole[1])
