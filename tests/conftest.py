import os
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import settings
from support import client_of_store, released_project, working_in
from tiny_encoder import FIRING, write_tiny_encoder

from aggrexp.encoders.catalogue import ENCODERS, FULL_GENERAL, GENERAL
from aggrexp.paths import cache_folder

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# Tests run side by side, and a library's idle threads would spin on the other test's core.
os.environ.setdefault("OMP_NUM_THREADS", "1")

SHARED = Path(__file__).parents[2] / "shared"


def pytest_runtest_setup(item):
    if item.get_closest_marker("slow") and not (os.environ.get("CI") or os.environ.get("SLOW")):
        pytest.skip("slow: set SLOW=1 to run it")


@pytest.fixture(scope="session")
def shared_data():
    if not (SHARED / "data").is_dir():
        pytest.skip("the research corpora in ../shared/data are absent")
    return SHARED / "data"


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """An empty cache for the tests, but for the downloaded models."""
    folder = tmp_path_factory.mktemp("cache")
    (folder / "spacy").symlink_to(cache_folder("spacy"))
    # One by one, so that the tests' own tiny encoders do not pile up in the user's cache.
    (folder / "encoders").mkdir()
    for built in cache_folder("encoders").glob("*/encoder.json"):
        (folder / "encoders" / built.parent.name).symlink_to(built.parent)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AGGREXP_CACHE", str(folder))
        for name in ("TRACKING_URI", "RUN_ID", "EXPERIMENT_NAME", "EXPERIMENT_ID"):
            patch.delenv(f"MLFLOW_{name}", raising=False)
        yield folder


@pytest.fixture
def offline(tmp_path_factory, monkeypatch, private_cache):
    """No network, and no encoder in our cache or in Hugging Face's."""
    folder = tmp_path_factory.mktemp("offline")
    (folder / "spacy").symlink_to(private_cache / "spacy")
    monkeypatch.setenv("AGGREXP_CACHE", str(folder))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(folder / "hub"))


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """For `finals.encoders`, in place of minilm: it gives vectors alone."""
    return str(write_tiny_encoder(tmp_path_factory.mktemp("encoder") / "tiny"))


@pytest.fixture(scope="session")
def tiny_detector(tmp_path_factory):
    """For `finals.encoders`, in place of toxic-bert: the words in FIRING fire its heads."""
    return str(write_tiny_encoder(tmp_path_factory.mktemp("encoder") / "tiny-toxic", FIRING))


@pytest.fixture
def tiny_catalogue(monkeypatch, tiny_encoder, tiny_detector):
    """In this process, each encoder's short name stands for a tiny one."""
    for name, encoder in ENCODERS.items():
        source = tiny_detector if name in (GENERAL, FULL_GENERAL) else tiny_encoder
        tiny = replace(encoder, source=source, layer=None, lower_layer=None, kept_units=None)
        monkeypatch.setitem(ENCODERS, name, tiny)


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    """Making MLflow's tables takes seconds, so it is done once and copied."""
    folder = tmp_path_factory.mktemp("empty-store")
    with working_in(folder):
        client_of_store()
    return folder / "mlflow.db"


@pytest.fixture
def project(tmp_path, empty_store):
    """A working folder with a tracking store of its own."""
    with working_in(tmp_path, empty_store):
        yield tmp_path


@pytest.fixture
def released(tmp_path):
    """What the released version recorded of a project, which is now the working folder."""
    expected = released_project(tmp_path / "project")
    with working_in(tmp_path / "project"):
        yield expected
