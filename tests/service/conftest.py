from contextlib import ExitStack
from dataclasses import fields, replace

import numpy as np
import pytest
from fastapi.testclient import TestClient
from support import RELEASED_STORE, free_port, service, working_in

from aggrexp.encoders.catalogue import GENERAL
from aggrexp.encoders.fetching import encoder_labels
from aggrexp.models.band import Band
from aggrexp.models.detector import Detector, OutOfFold
from aggrexp.models.policy import Policy
from aggrexp.models.safeguards import Safeguards
from aggrexp.models.storage import save_detector
from aggrexp.service.app import create_app
from aggrexp.service.roster import Roster

KEY = "a-key-for-the-tests"


@pytest.fixture(scope="session")
def old_model():
    """The folder of a model of n-grams that version 0.1.0 stored."""
    return next(RELEASED_STORE.rglob("MLmodel")).parent


def saved(folder, old_model, **changes):
    policy = Policy(
        hide_precision=0.9, review_recall=0.9, base_rate=0.1, hide_from=0.8, review_from=0.3
    )
    detector = replace(Detector.load(old_model), languages=("en",), policy=policy, **changes)
    no_rows = OutOfFold(*(np.empty(0) for _ in fields(OutOfFold)))
    save_detector(replace(detector, out_of_fold=no_rows), folder)
    return folder


@pytest.fixture(scope="session")
def model(tmp_path_factory, old_model):
    """The same with a cascade and a policy."""
    cascade = {
        "safeguards": Safeguards(band=Band(below=1, above=1)),
        "screen": Detector.load(old_model).members[0],
    }
    return saved(tmp_path_factory.mktemp("model"), old_model, **cascade)


@pytest.fixture(scope="session")
def model_with_encoder(tmp_path_factory, old_model):
    safeguards = Safeguards(
        band=Band(below=1, above=1),
        general=GENERAL,
        heads=encoder_labels(GENERAL),
        floors={"toxic": 2.0},
    )
    return saved(tmp_path_factory.mktemp("encoder"), old_model, safeguards=safeguards)


@pytest.fixture
def client_of():
    with ExitStack() as stack:

        def client(*models, key=None):
            app = create_app(Roster.load([str(model) for model in models]), key)
            return stack.enter_context(TestClient(app))

        yield client


@pytest.fixture(scope="session")
def client(model, old_model):
    with TestClient(create_app(Roster.load([str(model), f"insult={old_model}"]), None)) as client:
        yield client


@pytest.fixture(scope="module")
def running(tmp_path_factory, model_with_encoder):
    """The command, on a folder, with a key, and with no store, no cache and no hub."""
    folder, port = tmp_path_factory.mktemp("running"), free_port()
    url, line = f"http://127.0.0.1:{port}", ["--model", model_with_encoder, "--port", port]
    env = {"AGGREXP_API_KEY": KEY, "AGGREXP_CACHE": str(folder / "cache"), "HF_HUB_OFFLINE": "1"}
    env |= {"HF_HOME": str(folder / "hub"), "PYTHONPROFILEIMPORTTIME": "1"}
    with (
        working_in(folder),
        service("aggrexp", "serve", *line, url=f"{url}/health", env=env) as run,
    ):
        run.url, run.key, run.log = url, KEY, folder / "service.log"
        yield run
