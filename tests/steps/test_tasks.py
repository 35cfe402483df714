"""Which registered model a corpus goes to, and what `train` takes over from earlier commands."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from support import (
    TINY,
    all_runs,
    client_of_store,
    command,
    command_json,
    comments,
    feature_table,
    set_flags,
    working_in,
)

import aggrexp
from aggrexp.tracking.naming import claim_names, name_for
from aggrexp.tracking.store import Store


def talk(count=400, start=0):
    """Two labels: whether a comment is rude, and whether it asks something."""
    table = comments(count, start)
    asks = table["text"].str.contains(r"\?|\b(?:could|would|can|what|why)\b", case=False)
    return pd.DataFrame({"text": table["text"], "rude": table["label"], "asks": asks.astype(int)})


def save(table, file):
    Path(file).parent.mkdir(exist_ok=True)
    table.to_csv(file, index=False)
    return file


@pytest.fixture(scope="module")
def trained_both(tmp_path_factory, empty_store):
    folder = tmp_path_factory.mktemp("tasks")
    with working_in(folder, empty_store):
        save(talk(), "talk.csv")
        flags = ["--label", "rude,asks", "--positive", 1, *set_flags(TINY)]
        return folder, command_json("train", "talk.csv", *flags)


@pytest.fixture
def both(trained_both):
    with working_in(trained_both[0]):
        yield trained_both[1]["tasks"]


@pytest.fixture(params=["with a record", "of the first release"])
def name_of(request, trained_both, tmp_path):
    """Gives the model for a table. The first release kept no task and no training labels."""
    shutil.copytree(trained_both[0], tmp_path / "copy")
    with working_in(tmp_path / "copy"), pytest.MonkeyPatch.context() as patch:
        store = Store.open()
        if request.param == "of the first release":
            for name in ("aggrexp-talk", "aggrexp-talk-asks"):
                store.client.delete_model_version_tag(name, "1", "aggrexp.task")
            is_file = Path.is_file
            patch.setattr(Path, "is_file", lambda file: file.name != "task.json" and is_file(file))

        def name_of(table, name=None, **flags):
            corpus = aggrexp.load_corpus(save(table, "elsewhere/talk.csv"), **flags)
            return name_for(store, corpus, name)

        yield name_of


def test_each_label_gets_a_search_and_a_model(both):
    assert [task["model"] for task in both] == [
        {"name": "aggrexp-talk", "version": 1, "alias": "champion"},
        {"name": "aggrexp-talk-asks", "version": 1, "alias": "champion"},
    ]
    assert [task["corpus"]["aggressive"] for task in both] == list(talk()[["rude", "asks"]].sum())
    card = client_of_store().get_model_version("aggrexp-talk-asks", "1").description
    assert "Task: column 'asks' of talk" in card


def test_a_corpus_that_grew_moved_or_was_corrected_keeps_its_model(name_of):
    corrected = talk(600)[50:].copy()
    corrected.loc[::10, "rude"] ^= 1
    assert name_of(corrected, label="rude", positive=1) == "aggrexp-talk"
    assert name_of(corrected, label="RUDE") == "aggrexp-talk"
    assert name_of(corrected, label="asks", positive=1) == "aggrexp-talk-asks"
    assert name_of(talk().rename(columns={"rude": "toxic"})) == "aggrexp-talk"


def test_another_task_gets_another_name_or_is_refused(name_of):
    assert name_of(talk().assign(curt=talk()["rude"]), label="curt") == "aggrexp-talk-curt"
    assert name_of(talk(), label="rude+asks", positive=1) == "aggrexp-talk-rude-asks"
    for table, flags in [
        (talk(400, 500), {"label": "rude"}),
        (talk(), {"label": "rude", "positive": 0}),
        (talk(), {"label": "asks", "positive": 1, "name": "aggrexp-talk"}),
    ]:
        with pytest.raises(aggrexp.AggrexpError, match=r"another task.*--name"):
            name_of(table, **flags)


@pytest.mark.parametrize("name", [[], ["--name", "a/b"], ["--name", "aggrexp-talk-asks"]])
def test_a_name_that_cannot_be_had_is_refused_before_the_search(both, name):
    before = len(all_runs())
    code, _, err = command("train", save(talk(400, 500), "b/talk.csv"), "--label", "rude", *name)
    assert code == 2 and "--name" in err and len(all_runs()) == before


def test_predict_names_its_models_and_gives_each_a_pair_of_columns(both):
    uris = [f"models:/{task['model']['name']}@champion" for task in both]
    one = command_json("predict", "--model", uris[0], "Why, you clown?")
    assert one["model"] == both[0]["model"]
    assert "aggrexp-talk-asks, version 1" in command("predict", "hello")[2]

    flags = ["--model", uris[0], "--model", uris[1]]
    save(pd.DataFrame({"text": ["Why, you clown?"]}), "new.csv")
    for _ in range(2):
        two = command_json("predict", *flags, "--file", "new.csv", "--out", "scored.csv")
    assert two["models"] == [task["model"] for task in both]
    written = pd.read_csv("scored.csv")
    pairs = [f"{model['name']}_{c}" for model in two["models"] for c in one["predictions"][0]]
    assert list(written) == ["text", *pairs]
    assert written[pairs[1]][0] == pytest.approx(one["predictions"][0]["probability"])
    assert len(command("predict", *flags, "hello")[1].splitlines()) == 2


def test_evaluate_reads_the_label_of_its_model(both):
    new = talk(200, 500)
    found = command_json("evaluate", save(new.assign(label=new["rude"]), "new.csv"))
    assert found["model"].items() >= both[1]["model"].items()
    assert (found["corpus"]["label"], found["corpus"]["aggressive"]) == ("asks", new["asks"].sum())
    share = new["asks"].mean()
    assert found["test"]["f1_flag_everything"] == pytest.approx(2 * share / (1 + share))
    assert aggrexp.evaluate(comments(200, 500)).corpus["label"] == "label"


def test_the_released_champion_has_a_task_and_keeps_other_tasks_out(released):
    (model,) = aggrexp.list_models().models
    assert model["task"]["label"] == "label" and model["task"]["flags"] == {"group": "author"}
    assert set(model["versions"][0]["test"]) == {"f1", "precision", "recall", "roc_auc"}
    for arguments in (["talk.csv", "--positive", 0], [save(comments(200, 500), "b/talk.csv")]):
        code, _, err = command("train", *arguments)
        assert code == 2 and "--name" in err


def test_a_new_file_name_starts_a_model_with_a_warning_that_names_the_old_one(released, caplog):
    def claimed(table, file):
        (claim,) = claim_names(Store.open(), [aggrexp.load_corpus(save(table, file))], None)
        return claim.name

    assert claimed(comments(200, 500), "other.csv") == "aggrexp-other"
    assert "--name" not in caplog.text
    grown = pd.concat([pd.read_csv("talk.csv"), comments(40, 200)])
    assert claimed(grown, "talk (1).csv") == "aggrexp-talk-1"
    assert "--name aggrexp-talk." in caplog.text


def test_a_bare_train_repeats_the_latest_corpus_and_both_labels(both, tmp_path):
    shutil.copytree(".", tmp_path / "copy")
    with working_in(tmp_path / "copy"):
        again = aggrexp.train(overrides={"jobs": 1})
        Path("talk.csv").unlink()
        with pytest.raises(aggrexp.AggrexpError, match=r"talk.csv, which is no longer there"):
            aggrexp.train()
    assert [task.best["run_id"] for task in again.tasks] == [t["best"]["run_id"] for t in both]


def test_a_plain_train_goes_on_with_the_named_model_of_its_task(both, tmp_path):
    def name_of(table, file="talk.csv", label="rude"):
        return name_for(
            store, aggrexp.load_corpus(save(table, file), label=label, positive=1), None
        )

    shutil.copytree(".", tmp_path / "copy")
    with working_in(tmp_path / "copy"):
        store = Store.open()
        store.client.rename_registered_model("aggrexp-talk", "forum")
        assert name_of(talk(600)) == name_of(talk(), "moved/talk.csv") == "forum"
        assert name_of(talk(), label="asks") == "aggrexp-talk-asks"
        assert name_of(talk(400, 500), "other/talk.csv") == "aggrexp-talk"

        save(talk(), "talk.csv")
        again = {"label": "rude", "positive": 1, "overrides": {"jobs": 1}}
        assert aggrexp.train("talk.csv", **again).model["name"] == "forum"
        aggrexp.train("talk.csv", name="trial", **again)
        with pytest.raises(aggrexp.AggrexpError, match=r"forum, trial.*--name"):
            name_of(talk())


def test_the_latest_flags_and_settings_follow_a_corpus_that_grows_and_moves(project):
    table = feature_table(500).assign(author=[row // 4 for row in range(500)])
    table["label"] ^= 1
    flags = ["--positive", 0, *set_flags(TINY | {"finals.precision": 0.9})]
    save(table[:400], "t.csv")
    split = command_json("select", "t.csv", *flags)["split"]
    assert len(split["folds"]) == 3 and split["test"] + sum(split["folds"]) == 400
    grouped = command_json("select", "t.csv", *flags, "--group", "author")
    first = command_json("train", "t.csv", "--positive", 0, "--name", "mine", "--set", "jobs=1")
    assert first["best"]["run_id"] == grouped["best"]["run_id"]
    assert aggrexp.evaluate(table).test["roc_auc"] > 0.7

    grown = save(table, "later/renamed.csv")
    code, out, err = command("train", grown, "--name", "mine", "--set", "jobs=1", "--json")
    assert code == 0 and "finals.precision=0.9" in err and "--group author" in err
    run = client_of_store().get_run(json.loads(out)["run_id"])
    assert run.data.params["settings.finals.precision"] == "0.9"
    assert json.loads(out)["model"]["version"] == 2
    assert "precision" in json.loads(out)["promotion"]
