import json
from pathlib import Path

import mlflow.pyfunc
import pandas as pd
import pytest
from support import (
    NGRAMS_ONLY,
    client_of_store,
    command,
    command_json,
    comments,
    working_in,
)

import aggrexp
from aggrexp.tracking.store import Store

NAME, SETTINGS = "aggrexp-comments", NGRAMS_ONLY | {"finals.fusion": False}
TARGETS = "--hide-precision", 0.6, "--review-recall", 0.9
GERMAN = "Das ist wirklich ein sehr schöner Tag heute."


@pytest.fixture(scope="module")
def registered(tmp_path_factory, empty_store):
    """Version 1 as trained, and version 2, the champion, with a policy."""
    folder = tmp_path_factory.mktemp("policy")
    with working_in(folder, empty_store):
        comments(400).to_csv("comments.csv", index=False)
        aggrexp.train("comments.csv", overrides=SETTINGS)
        return folder, command_json("policy", *TARGETS, "--base-rate", 0.4, "--register")


@pytest.fixture
def found(registered, tmp_path):
    with working_in(tmp_path, registered[0] / "mlflow.db"):
        yield registered[1]


def test_the_new_champion_scores_as_before_and_also_acts(found):
    assert found["model"] == {"name": NAME, "version": 2, "alias": "champion"}
    texts = comments(200, start=400)["text"]
    scores = aggrexp.load_model().predict(texts)
    assert scores.drop(columns="action").equals(
        aggrexp.load_model(f"models:/{NAME}/1").predict(texts)
    )
    ranges = scores.groupby("action")["probability"].agg(["min", "max"])
    hide_from, review_from = found["policy"]["hide_from"], found["policy"]["review_from"]
    assert ranges["max"]["publish"] < review_from <= ranges["min"]["review"]
    assert ranges["max"]["review"] < hide_from <= ranges["min"]["hide"]

    folder = Store.open().download(f"models:/{NAME}@champion", "model")
    served = mlflow.pyfunc.load_model(str(folder))
    assert served.metadata.get_output_schema().input_names() == list(scores)
    assert served.predict(list(texts))["action"].tolist() == scores["action"].tolist()

    old, new = (client_of_store().get_model_version(NAME, version) for version in "12")
    assert old.tags.items() <= new.tags.items()
    assert new.description.startswith(old.description)
    assert "### Policy" in (folder / "model_card.md").read_text(encoding="utf-8")


def test_predict_gives_the_action_and_counts_other_languages(found):
    pd.DataFrame({"text": [GERMAN, "You stupid idiot."]}).to_csv("new.csv", index=False)
    code, out, err = command("predict", "--file", "new.csv", "--out", "scores.csv", "--json")
    printed = json.loads(out)
    assert (code, printed["other_languages"]) == (0, {"de": 1})
    assert "1 of 2 (German 1)" in err
    actions = [row["action"] for row in printed["predictions"]]
    assert pd.read_csv("scores.csv")["action"].tolist() == actions
    _, out, err = command("predict", "You stupid idiot.")
    assert out.split()[2] == actions[1]
    assert "language" not in err


def test_a_later_months_traffic_is_compared_with_the_policy(found):
    traffic = comments(400, start=400)
    texts = [*traffic["text"], " "]
    pd.DataFrame({"id": range(401), "text": texts}).to_csv("month.csv", index=False)
    later = command_json("policy", *TARGETS, "--traffic", "month.csv", "--per-day", 500)
    assert later["base_rate"]["low"] < traffic["label"].mean() < later["base_rate"]["high"]
    assert later["per_day"]["review"]["value"] == 500 * later["shares"]["review"]["value"]
    real = aggrexp.load_model().predict(traffic["text"])["action"].value_counts(normalize=True)
    assert later["traffic"]["present_policy"] == {
        "now": pytest.approx(real.to_dict()),
        "when_set": found["policy"]["shares"],
    }
    assert "when set" in command("policy", *TARGETS, "--traffic", "month.csv")[1]


def test_the_same_policy_is_not_registered_twice(found):
    assert "nothing was registered" in command("policy", *TARGETS, "--register")[1]


def test_a_policy_on_another_version_leaves_the_champion(found):
    result = aggrexp.policy(0.999, 0.9, model=f"models:/{NAME}/1", register=True)
    assert result.model == {"name": NAME, "version": 3, "alias": None}
    assert result.precision is None
    assert "nothing is hidden" in result.shortfalls[0]
    assert aggrexp.load_model().policy.model_dump() == found["policy"]


def test_a_policy_does_not_change_which_model_is_the_default(found):
    client = client_of_store()
    client.create_registered_model("aggrexp-other")
    source = client.get_model_version(NAME, "1")
    client.create_model_version("aggrexp-other", source.source, tags=source.tags)
    aggrexp.promote("aggrexp-other", 1)
    result = aggrexp.policy(0.7, 0.9, model=f"models:/{NAME}@champion", register=True)
    assert result.model == {"name": NAME, "version": 3, "alias": "champion"}
    assert aggrexp.list_models().default == "aggrexp-other"


def test_rolling_back_past_a_policy_says_how_to_set_it_again(found):
    first, second = command("models")[1].splitlines()[2:4]
    assert first.endswith(" -") and second.endswith("precision 0.6, recall 0.9 at 40%")
    warning = command("promote", NAME, 1)[2]
    assert "the service hides nothing and `predict` returns no `action`" in warning
    again = command_json(*warning.partition("aggrexp ")[2].split())
    assert (again["policy"], again["model"]["alias"]) == (found["policy"], "champion")
    assert "policy" not in command("promote", NAME, 2)[2]


def test_retraining_keeps_the_targets_and_finds_the_thresholds_again(found):
    comments(500).to_csv("comments.csv", index=False)
    aggrexp.train("comments.csv", overrides=SETTINGS)
    uri = f"models:/{NAME}/3"
    kept = aggrexp.load_model(uri).policy.model_dump()
    assert kept == aggrexp.policy(0.6, 0.9, base_rate=0.4, model=uri).policy != found["policy"]
    assert aggrexp.list_models().models[0]["versions"][-1]["policy"] == kept


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--hide-precision", 95], "such as 0.9, not 95"),
        (["--review-recall", "nan"], "not nan"),
        (["--base-rate", 0], "0.05 for 5%"),
        (["--per-day", 0], "number of comments"),
        (["--out", "plot.csv"], "must end in .png"),
        (["--out", "mine.png"], "your own work"),
        (["--traffic", "few.csv"], "needs at least 30"),
    ],
)
def test_mistakes_are_refused(found, flags, message):
    Path("mine.png").write_bytes(b"\x89PNG a holiday")
    comments(5).to_csv("few.csv", index=False)
    code, _, err = command("policy", *TARGETS, *flags)
    assert code == 2
    assert message in err


def test_a_model_of_the_earlier_release_is_told_to_retrain(released):
    code, _, err = command("policy", *TARGETS)
    assert code == 2
    assert "Run `aggrexp train CORPUS`" in err
