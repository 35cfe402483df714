import importlib.util
import json
import sys
import warnings
from pathlib import Path

import mlflow
import pandas as pd
import pytest
from support import (
    NGRAMS_ONLY,
    SMALL,
    TINY,
    children,
    client_of_store,
    command,
    command_json,
    comments,
    feature_table,
    finish,
    set_flags,
    spawn,
    working_in,
)

import aggrexp
from aggrexp.models.classifiers import CLASSIFIERS, TOKEN_CLASSIFIERS
from aggrexp.steps import train as train_step

ONE_JOB = {"jobs": 1}
ODD = ["", "   ", "?!", "🙂", ":-) ...", "NA", "007", "=1+1", "<script>x</script>", "ｉｄｉｏｔ"]


@pytest.fixture(scope="module")
def selection(tmp_path_factory, empty_store):
    folder = tmp_path_factory.mktemp("trained")
    with working_in(folder, empty_store):
        comments().rename(columns={"label": "verdict"}).assign(x=1).to_csv("talk.csv", index=False)
        chosen = aggrexp.select("talk.csv", overrides=SMALL, label="verdict")
        return folder, chosen, aggrexp.train(run=chosen.run_id, overrides=ONE_JOB)


@pytest.fixture
def trained(selection):
    with working_in(selection[0]):
        yield selection[1:]


def pyfunc(uri):
    store = f"sqlite:///{Path('mlflow.db').resolve()}"
    folder = mlflow.artifacts.download_artifacts(uri, tracking_uri=store, registry_uri=store)
    return mlflow.pyfunc.load_model(folder)


def test_the_registered_winner_has_its_own_held_out_score_and_a_card(trained):
    chosen, result = trained
    assert result.model == {"name": "aggrexp-talk", "version": 1, "alias": "champion"}
    assert result.test == pytest.approx(chosen.test)
    version = client_of_store().get_model_version("aggrexp-talk", "1")
    assert version.run_id == chosen.best["run_id"]
    for fact in (
        "digest",
        "95% interval",
        "ms a comment",
        "Task: column 'verdict'",
        "probability of",
        "Behaviour checks",
    ):
        assert fact in version.description


def test_train_takes_the_detector_that_select_fitted_or_else_fits_the_same(
    project, monkeypatch, private_cache
):
    def scores(version):
        return aggrexp.load_model(f"models:/m/{version}").predict(ODD + list(comments(20).text))

    def kept():
        return set((private_cache / "detectors").glob("*"))

    fits, finish = [], train_step.finish
    monkeypatch.setattr(train_step, "finish", lambda *given: fits.append(1) or finish(*given))
    table, before = comments(90, start=300), kept()
    chosen = aggrexp.select(table, overrides=TINY)
    (entry,) = kept() - before
    first = aggrexp.train(table, name="m", overrides=ONE_JOB)
    assert not fits and first.test == chosen.test

    entry.write_bytes(entry.read_bytes()[:5000])
    assert aggrexp.train(table, name="m", overrides=ONE_JOB).test == pytest.approx(chosen.test)
    assert len(fits) == 1
    pd.testing.assert_frame_equal(scores(1), scores(2))

    aggrexp.train(table, run=chosen.run_id, name="m", overrides=ONE_JOB | {"finals.recall": 0.95})
    assert len(fits) == 2


def test_the_mlflow_model_takes_a_list_or_a_table(trained):
    expected = aggrexp.load_model("models:/aggrexp-talk/1").predict(ODD)
    assert list(expected) == ["aggressive", "probability"] and expected.notna().all().all()
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        model = pyfunc("models:/aggrexp-talk/1")
    pd.testing.assert_frame_equal(model.predict(ODD), expected)
    pd.testing.assert_frame_equal(model.predict(pd.DataFrame({"id": 1, "text": ODD})), expected)
    with pytest.raises(mlflow.MlflowException, match="at most 100,000 comments"):
        model.predict(pd.DataFrame({"text": ["x" * 100_000] * 201}))


def test_a_score_does_not_depend_on_its_batch_and_reads_to_the_end(trained):
    model, calm = aggrexp.load_model("models:/aggrexp-talk/1"), "The kettle is on the shelf. " * 400
    texts = [*ODD, calm, calm + "You are a clueless clown."]
    together = model.predict(texts)["probability"]
    alone = [model.predict([text])["probability"][0] for text in texts]
    assert list(together) == pytest.approx(alone, abs=1e-6)
    assert together.iloc[-1] > together.iloc[-2]
    endless = model.predict([calm * 10, calm * 10 + "You are a clueless clown."])["probability"]
    assert endless[1] > endless[0] + 0.2


@pytest.mark.parametrize(
    "name",
    [
        "t-test-21 · rbf_svm",
        pytest.param("LEM · sgd_svm", marks=pytest.mark.slow),
        pytest.param(" · stack", marks=pytest.mark.slow),
    ],
)
def test_any_run_can_be_registered_and_explained(trained, name):
    run = next(run for run in children(trained[0].run_id) if run.info.run_name.endswith(name))
    result = command_json("train", "--run", run.info.run_id, "--set", "jobs=1")
    assert result["best"]["name"] == run.info.run_name
    uri = f"models:/aggrexp-talk/{result['model']['version']}"
    found = command_json("predict", "--model", uri, "--explain", "Shut up, you stupid idiot.")
    reasons = found["predictions"][0]["explanation"]
    strongest, words = reasons["words"][0], ["Shut", "up,", "you", "stupid", "idiot."]
    rest = [word for word in words if word.strip(",.").lower() != strongest["word"]]
    whole, without = aggrexp.load_model(uri).log_odds([" ".join(words), " ".join(rest)])
    assert strongest["effect"] == pytest.approx(whole - without, abs=0.001)
    assert reasons["features"] or not name.startswith("t-test")


def test_predict_streams_a_file_and_keeps_its_columns(trained):
    texts = ["=1+1", "you\nclown", "NA"] * 700
    pd.DataFrame({"id": "007", "comment": texts, "probability": "x"}).to_csv("new.csv", index=False)
    found = command_json("predict", "--file", "new.csv", "--out", "scores.csv")["predictions"]
    written = pd.read_csv("scores.csv", dtype=str, keep_default_na=False)
    assert list(written) == ["id", "comment", "probability", "aggressive", "predicted_probability"]
    assert list(written["comment"][:3]) == ["'=1+1", "you\nclown", "NA"]
    assert set(written["id"]) == {"007"} and len(found) == 2100
    assert list(written["predicted_probability"].map(float)) == [p["probability"] for p in found]


@pytest.mark.slow
def test_a_long_file_gets_the_same_scores_from_workers(trained, monkeypatch):
    texts = [f"{text} {number}" for number in range(11) for text in comments()["text"]]
    pd.DataFrame({"text": texts}).to_csv("long.csv", index=False)
    # This address is looked up through MLflow, so the workers read a temporary copy of the model.
    arguments = "predict", "--file", "long.csv", "--model", "models:/aggrexp-talk/latest"
    in_this_process = command(*arguments)
    monkeypatch.setattr("aggrexp.chunks.CHARACTERS_FOR_WORKERS", 1)
    assert command(*arguments)[:2] == (0, in_this_process[1])


def test_evaluate_leaves_out_what_the_model_was_trained_on(trained):
    comments(300).assign(kind=["a", "b", ""] * 100).to_csv("more.csv", index=False)
    found = command_json(
        "evaluate", "more.csv", "--by", "kind", "--model", "models:/aggrexp-talk/1"
    )
    assert (found["corpus"]["trained_on"], found["corpus"]["scored"]) == (150, 150)
    assert [row["slice"] for row in found["slices"]] == ["(blank)", "a", "b"]
    assert sum(row["rows"] for row in found["slices"]) == 150
    logged = client_of_store().get_run(found["run_id"]).data.metrics
    assert logged["test_f1_low"] < logged["test_f1"] == found["test"]["f1"]
    assert command("evaluate", "more.csv", "--by", "text")[0] == 2
    with pytest.raises(aggrexp.AggrexpError, match="position from 1"):
        aggrexp.evaluate("more.csv", by=0)


def test_evaluate_slices_by_whole_numbers_with_gaps(trained):
    table = comments(300).assign(stars=pd.array([1, 2, None] * 100, "int64[pyarrow]"))
    found = aggrexp.evaluate(table, by="stars", model="models:/aggrexp-talk/1")
    assert list(found.slices["slice"]) == ["(blank)", "1", "2"]


def test_evaluate_leaves_out_near_copies_of_training_rows(trained):
    table = comments(200)
    pd.concat([table, table.assign(text=table["text"] + " (2)")]).to_csv("twice.csv", index=False)
    found = aggrexp.evaluate("twice.csv", model="models:/aggrexp-talk/1")
    assert (found.corpus["trained_on"], found.corpus["scored"]) == (300, 100)


def test_a_search_whose_tags_were_deleted_is_passed_over(project):
    old = aggrexp.select(comments(), overrides=NGRAMS_ONLY)
    client_of_store().delete_tag(old.run_id, "aggrexp.corpus_digest")
    assert aggrexp.train(comments(), overrides=NGRAMS_ONLY).best["run_id"] != old.best["run_id"]


def aliases(name):
    return {k: int(v) for k, v in client_of_store().get_registered_model(name).aliases.items()}


@pytest.mark.slow
def test_a_weaker_version_is_the_challenger_until_promoted(project, monkeypatch):
    def with_six_signs(rows, seed=0):
        """So that one feature alone is clearly weaker than all."""
        table = feature_table(601, seed)[:rows]
        for name in table.columns[30:34]:
            table[name] += 3 * table["label"]
        return table

    with_six_signs(600).to_csv("table.csv", index=False)
    first = aggrexp.train("table.csv", overrides=SMALL)
    scores = pyfunc("models:/aggrexp-table@champion").predict(pd.read_csv("table.csv"))
    assert (scores["aggressive"] == with_six_signs(600)["label"]).mean() > 0.7
    assert "scores columns, not text" in command("predict", "hello")[2]

    selection = client_of_store().get_run(first.run_id).data.tags["select_run"]
    by_name = {run.info.run_name: run.info.run_id for run in children(selection)}
    weak = by_name["t-test-1 · logistic"]
    second = aggrexp.train(run=weak, overrides=ONE_JOB)
    assert aliases("aggrexp-table") == {"champion": 1, "challenger": 2}
    assert "aggrexp promote aggrexp-table 2" in second.promotion

    with monkeypatch.context() as patch, pytest.raises(OSError, match="torn"):
        patch.setattr(
            "mlflow.pyfunc.save_model", lambda *a, **k: (_ for _ in ()).throw(OSError("torn"))
        )
        aggrexp.train(run=weak, promote=True, overrides=ONE_JOB)
    assert aliases("aggrexp-table")["champion"] == 1

    aggrexp.train(run=weak, promote=True, overrides=ONE_JOB)
    assert aliases("aggrexp-table")["champion"] == 3
    winner = aggrexp.train("table.csv", overrides=ONE_JOB)
    assert winner.model["alias"] == "champion", winner.promotion

    with_six_signs(601).to_csv("table.csv", index=False)
    assert "fitted anew" in command("train", "--run", weak, "--set=jobs=1")[2]
    with_six_signs(600, seed=1).to_csv("table.csv", index=False)
    assert "is not the corpus" in command("train", "--run", weak)[2]


@pytest.mark.slow
def test_train_selects_again_when_a_lexicon_has_changed(project):
    settings, selections = TINY | {"text.lexicons.slang": "slang.txt"}, []
    for words in ("yeet", "yeet", "skibidi"):
        Path("slang.txt").write_text(words)
        selections.append(aggrexp.train(comments(), overrides=settings).best["run_id"])
    assert selections[0] == selections[1] != selections[2]


def test_train_can_set_another_threshold(project):
    usual = aggrexp.train(comments(400), overrides=NGRAMS_ONLY)
    eager = aggrexp.train(
        comments(400), run=usual.best["run_id"], overrides=ONE_JOB | {"finals.recall": 0.99}
    )
    assert eager.test["recall"] > max(usual.test["recall"], 0.93)


@pytest.mark.slow
@pytest.mark.parametrize("classifier", TOKEN_CLASSIFIERS)
def test_every_classifier_goes_from_select_to_a_served_score(project, classifier, tiny_encoder):
    if CLASSIFIERS[classifier].extra and not importlib.util.find_spec("torch"):
        pytest.skip("needs the extra `neural`")
    comments(200).sort_values("label")[:150].pipe(
        lambda calm: pd.concat([calm, comments(200).query("label == 1")[-16:]])
    ).to_csv("rare.csv", index=False)
    settings = NGRAMS_ONLY | {
        "folds": 2, "studies": "preprocessings", "finals.fusion": False,
        "preprocessings": {"names": "TOK", "classifiers": classifier, "tuned": 0},
        "neural": {"epochs": 2, "transformer_epochs": 1},
        "neural.transformer": tiny_encoder,
    }  # fmt: skip
    chosen = command_json("select", "rare.csv", *set_flags(settings))
    (run,) = (r for r in children(chosen["run_id"]) if r.data.params["study"] == "preprocessings")
    assert run.data.params["classifier"] == classifier
    aggrexp.train(run=run.info.run_id, promote=True, overrides=ONE_JOB)
    served = pyfunc("models:/aggrexp-rare@champion").predict(ODD)
    assert served["probability"].between(0, 1).all()
    assert json.dumps(aggrexp.load_model().explain(["go away"]))


@pytest.mark.slow
def test_scoring_a_few_comments_imports_no_worker_pool_mlflow_or_optuna(project):
    chosen = aggrexp.select(comments(80), overrides=SMALL | {"studies": ["subsets"]})
    trees = chosen.leaderboard.set_index("name").loc["all-68 · xgboost", "run_id"]
    aggrexp.train(comments(80), run=trees, promote=True, overrides=ONE_JOB)
    texts = ["Just go away, will you?", "Thanks, that helps."]
    code = "import sys, aggrexp.cli; aggrexp.cli.main(); print(*sys.modules)"
    out = finish(spawn(sys.executable, "-c", code, "predict", "--json", *texts))
    answer, loaded = out.splitlines()
    expected = aggrexp.load_model().predict(texts).to_dict("records")
    assert json.loads(answer)["predictions"] == expected
    unneeded = {"loky", "aggrexp.workers", "mlflow", "nltk", "optuna", "sklearn", "xgboost"}
    assert "spacy" in loaded.split()
    assert not unneeded & set(loaded.split())


@pytest.mark.slow
def test_train_reads_a_file_as_its_select_did_also_once_it_has_grown(project):
    def write(count):
        table = comments(count).assign(author=[row // 3 for row in range(count)])
        decisions = table.pop("label").map({1: "removed", 0: "kept"})
        table.assign(label=decisions).to_csv("c.csv", index=False)

    write(120)
    grouped = aggrexp.select("c.csv", overrides=TINY, positive="removed", group="author")
    for flags in ({}, {"positive": "removed"}):
        trained = aggrexp.train("c.csv", overrides=TINY, **flags)
        assert trained.best["run_id"] == grouped.best["run_id"]

    write(150)
    grown = client_of_store().get_run(aggrexp.train("c.csv", overrides=TINY).run_id)
    assert json.loads(grown.data.tags["aggrexp.source"])["group"] == "author"

    plain = aggrexp.select("c.csv", overrides=TINY, positive="removed")
    trained = aggrexp.train("c.csv", overrides=TINY, positive="removed")
    assert trained.best["run_id"] == plain.best["run_id"]


@pytest.mark.parametrize("zero", [0, False])
def test_train_takes_a_zero_as_the_aggressive_label(project, zero):
    table = comments()
    table["label"] = (1 - table["label"]).astype(type(zero))
    table.to_csv("c.csv", index=False)
    trained = aggrexp.train("c.csv", overrides=TINY, positive=zero)
    assert trained.corpus["aggressive"] == comments()["label"].sum() != len(table) / 2


def test_a_run_takes_its_corpus_again_however_that_was_read(project):
    chosen = aggrexp.select(comments(), overrides=TINY, text="text")
    trained = aggrexp.train(aggrexp.load_corpus(comments()), run=chosen.run_id, overrides=ONE_JOB)
    assert trained.test == chosen.test
