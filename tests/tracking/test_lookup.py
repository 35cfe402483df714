import shutil

import pytest
from support import client_of_store

import aggrexp
from aggrexp.steps.predict import _through_mlflow, find_model
from aggrexp.tracking.lookup import OURS, PROMOTED_AT, find_locally


@pytest.fixture
def name(released):
    """The released champion's model, which has two more versions, one of them deleted."""
    client = client_of_store()
    (model,) = client.search_registered_models()
    first = client.get_model_version(model.name, "1")
    for _ in range(2):
        client.create_model_version(model.name, first.source)
    client.set_registered_model_alias(model.name, "approved", "1")
    client.delete_model_version(model.name, "3")
    return model.name


def test_it_finds_what_mlflow_finds(name):
    for ending in ("@champion", "@approved", "/1", "/2"):
        uri = f"models:/{name}{ending}"
        assert find_locally(uri)[1] == _through_mlflow(uri).facts
    for uri in (f"models:/{name}/3", f"models:/{name}@absent", "models:/absent/1", "runs:/1/model"):
        assert find_locally(uri) is None


def test_the_default_is_our_champion_that_was_promoted_last(name):
    def default():
        found, through_mlflow = find_model(None, in_place=True), _through_mlflow(None)
        assert find_locally(None) and found.uri == through_mlflow.uri
        return found.name

    client = client_of_store()
    client.create_registered_model("forum")
    client.create_model_version("forum", client.get_model_version(name, "1").source)
    client.set_registered_model_alias("forum", "champion", "1")
    assert default() == name
    client.set_registered_model_tag("forum", OURS, "true")
    assert default() == "forum"
    client.set_registered_model_tag("forum", PROMOTED_AT, "9")
    assert default() == name


def test_another_registry_is_left_to_mlflow(name, monkeypatch):
    monkeypatch.setenv("MLFLOW_REGISTRY_URI", "sqlite:///other.db")
    assert find_locally(f"models:/{name}/1") is None


def test_a_loaded_model_outlasts_its_store(released):
    texts = ["Just go away, will you?"]
    expected, model = aggrexp.load_model().predict(texts), aggrexp.load_model()
    shutil.rmtree("mlruns")
    assert model.predict(texts).equals(expected)
