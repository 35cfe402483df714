import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import client_of_store, wait_until

import aggrexp
from aggrexp.service import following
from aggrexp.service.following import ModelSource

NAME = "aggrexp-talk"


def register(folder):
    """The number of a new version with a copy of these files, and where that lies."""
    store = client_of_store()
    if not store.search_registered_models():
        store.create_registered_model(NAME)
    copy = Path(f"version-{len(store.search_model_versions())}").resolve()
    shutil.copytree(folder, copy)
    return int(store.create_model_version(NAME, copy.as_uri()).version), copy


@pytest.mark.slow
def test_a_promotion_fails_no_request_and_mixes_no_versions(project, client_of, old_model, model):
    register(old_model), register(model)
    aggrexp.promote(NAME, 1)
    client, answers = client_of(), []

    def ask_until_promoted():
        def is_promoted():
            answer = client.post("/v1/score", json={"comments": ["Shut up, you stupid idiot."]})
            answers.append((answer.json()["model"]["version"], answer.json()["predictions"][0]))
            return answers[-1][0] == 2

        wait_until(is_promoted, timeout=60)

    with client.app.state.roster.following(), ThreadPoolExecutor(3) as pool:
        asking = [pool.submit(ask_until_promoted) for _ in range(3)]
        wait_until(lambda: answers)
        aggrexp.promote(NAME, 2)
        for each in asking:
            each.result()
    # Only the second version has a policy.
    assert {(version, found["action"]) for version, found in answers} == {
        (1, "review"),
        (2, "hide"),
    }


@pytest.mark.slow
def test_a_version_that_does_not_load_leaves_the_old_one(project, model, caplog, monkeypatch):
    register(model)
    _, broken = register(model)
    (broken / "lexicons.json").write_text("{")
    aggrexp.promote(NAME, 1)
    source = ModelSource("TOXICITY", f"models:/{NAME}@champion")
    client_of_store().set_registered_model_alias(NAME, "champion", "2")
    source.refresh(), source.refresh()
    assert source.model.facts["version"] == 1 and "does not load" in source.trouble
    assert caplog.text.count("stays with") == 1

    shutil.copy(model / "lexicons.json", broken)
    monkeypatch.setattr(following, "_RETRY_SECONDS", 0)
    source.refresh()
    assert source.model.facts == {"name": NAME, "version": 2, "alias": "champion"}
    assert source.trouble is None

    client_of_store().delete_registered_model(NAME)
    source.refresh()
    assert source.model.facts["version"] == 2 and "no longer" in source.trouble


@pytest.mark.slow
def test_the_pretrained_detector_serves_until_there_is_a_champion(tmp_path, model, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = ModelSource("TOXICITY", None)
    source.refresh()
    assert source.model.is_pretrained and source.trouble is None
    assert not Path("mlflow.db").exists()
    register(model)
    aggrexp.promote(NAME, 1)
    source.refresh()
    assert source.model.facts["version"] == 1


def test_a_number_is_served_with_the_files_and_the_alias_that_it_has_now(project, old_model, model):
    store = client_of_store()
    _, folder = register(old_model)
    store.set_registered_model_alias(NAME, "champion", "1")
    source = ModelSource("TOXICITY", f"models:/{NAME}/1")
    first = source.model.detector
    store.delete_registered_model_alias(NAME, "champion")
    source.refresh()
    assert source.model.facts["alias"] is None and source.model.detector is first

    store.delete_registered_model(NAME)
    shutil.rmtree(folder)
    assert register(model)[0] == 1
    source.refresh()
    assert source.model.detector.policy and source.trouble is None
