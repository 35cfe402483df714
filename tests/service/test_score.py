import json
from dataclasses import replace

import pytest
from support import command, comments

from aggrexp.models.detector import Detector
from aggrexp.service import gate
from aggrexp.service.served import ServedModel, Unsettled

SHORT = list(comments(40, 600)["text"])
TEXTS = [*SHORT, " ".join(SHORT), "", "<b>You</b> idiot&#33;", "half an emoji \ud83d"]


def score(client, **body):
    return client.post("/v1/score", content=json.dumps(body))


@pytest.mark.parametrize("size", [1, 20, 1000])
def test_scores_and_actions_equal_those_of_predict_in_every_lane(client, model, size):
    expected = Detector.load(model).predict(TEXTS)
    answers = [score(client, comments=TEXTS[at : at + size]) for at in range(0, len(TEXTS), size)]
    found = [each for answer in answers for each in answer.json()["predictions"]]
    assert found == [pytest.approx(each, abs=1e-9) for each in expected.to_dict("records")]
    assert set(expected["action"]) == {"hide", "review", "publish"}


def test_the_screen_settles_some_comments_and_passes_on_others(model):
    served = ServedModel.load(str(model))
    settled = [not isinstance(each, Unsettled) for each in served.screen(SHORT)]
    assert any(settled) and not all(settled)
    cheap = ServedModel(replace(served.detector, screen=None), served.facts)
    assert cheap.screen(SHORT) == cheap.score(SHORT)


def test_no_text_is_screened_twice(client, model, monkeypatch):
    screened, screen_raw = [], Detector.screen_raw

    def counting(detector, raw):
        screened.extend(log_odds := screen_raw(detector, raw))
        return log_odds

    monkeypatch.setattr(Detector, "screen_raw", counting)
    Detector.load(model).predict(SHORT)
    once = len(screened)
    assert score(client, comments=SHORT).status_code == 200
    assert len(screened) == 2 * once


def test_without_a_policy_nothing_is_hidden(client, old_model):
    answer = score(client, comments=SHORT, attribute="INSULT").json()
    assert answer["model"] == {"name": str(old_model), "version": None, "alias": None}
    verdicts = {(each["aggressive"], each["action"]) for each in answer["predictions"]}
    assert verdicts == {(True, "review"), (False, "publish")}


def test_reasons_point_into_the_comment_as_it_was_sent(client):
    sent = "😀 <p>Shut&nbsp;up, you <b>stupid</b> &#105;diot!</p>"
    (found,) = score(client, comments=[sent], explain=True).json()["predictions"]
    words = found["explanation"]["words"]
    assert {"stupid", "&#105;diot"} <= {sent[word["begin"] : word["end"]] for word in words}


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ('{"comments": ["private", null]}', "comments.1"),
        ('{"comments": [["private"]]}', "comments.0"),
        ('{"comments": "private"}', "list"),
        ('{"text": "private"}', 'Send {"comments": ["..."]}'),
        ('{"coments": ["private"]}', "coments"),
        ('{"comments": ["private"], "attribute": "THREAT"}', "TOXICITY, INSULT"),
        ('{"comments": ["private"], "\\ud83d": 1}', "unicode"),
        ('{"comments": ["private"', "not JSON"),
        ("[" * 100_000, "parsing"),
        (b"\xff\xfe\xff", "parsing"),
        ("", "The body"),
        (json.dumps({"comments": ["private"] * 1001}), "1000"),
        (json.dumps({"comments": ["private"] * 101, "explain": True}), "100"),
        (json.dumps({"comments": ["private " * 12_501]}), "100000"),
    ],
    ids=lambda value: repr(value[:24]),
)
def test_a_faulty_request_is_told_its_fault_and_not_its_comments(client, body, named):
    answer = client.post("/v1/score", content=body)
    assert answer.status_code == 400
    assert named in answer.json()["error"]["message"] and "private" not in answer.text


@pytest.mark.parametrize("in_chunks", [False, True])
def test_a_large_body_is_refused(client, in_chunks):
    body = b" " * (gate.MAX_BODY_BYTES + 1)
    answer = client.post("/v1/score", content=iter([body]) if in_chunks else body)
    assert (answer.status_code, answer.json()["error"]["code"]) == (413, 413)


def test_too_many_requests_at_once_get_429_while_health_answers(client, monkeypatch):
    monkeypatch.setattr(gate, "MAX_REQUESTS", 0)
    answer = score(client, comments=["Hello"])
    assert (answer.status_code, answer.headers["Retry-After"]) == (429, "1")
    assert client.get("/health").status_code == 200


def test_a_key_guards_scores_metrics_and_the_names_of_models(client_of, model):
    client, body = client_of(model, key="sésame"), {"comments": []}
    for wrong in ({}, {"params": {"key": "sesame"}}, {"headers": {"Authorization": "Bearer "}}):
        assert client.post("/v1/score", json=body, **wrong).status_code == 401
    assert client.get("/metrics").status_code == 401
    assert client.get("/health").json() == {"status": "ok"}
    assert client.head("/health").status_code == 200
    assert "key" in client.get("/openapi.json").json()["components"]["securitySchemes"]
    assert client.post("/v1/score", json=body, params={"key": "sésame"}).status_code == 200
    assert "TOXICITY" in client.get("/health", params={"key": "sésame"}).json()["models"]


def test_metrics_count_requests_scores_and_actions(client_of, model):
    from prometheus_client.parser import text_string_to_metric_families

    client = client_of(model)
    predictions = score(client, comments=SHORT).json()["predictions"]
    client.get("/private")
    text = client.get("/metrics").text
    samples = [s for family in text_string_to_metric_families(text) for s in family.samples]

    def total(name, **labels):
        return sum(
            s.value for s in samples if s.name == name and labels.items() <= s.labels.items()
        )

    low = sum(each["probability"] <= 0.5 for each in predictions)
    hidden = sum(each["action"] == "hide" for each in predictions)
    assert total("aggrexp_score_bucket", attribute="TOXICITY", le="0.5") == low
    assert total("aggrexp_actions_total", action="hide") == hidden
    assert total("aggrexp_requests_total", route="/v1/score", status="200") == 1
    assert "/private" not in text


def test_a_fault_in_a_model_is_logged_without_the_comment(client, monkeypatch, caplog):
    def fail(detector, texts):
        raise ValueError(texts[0])

    monkeypatch.setattr(Detector, "checked", fail)
    answer = score(client, comments=["private"])
    assert answer.status_code == 500 and "ValueError" in caplog.text
    assert "private" not in caplog.text + answer.text


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        (["--host", "0.0.0.0"], "AGGREXP_API_KEY"),
        (["--port", "70000"], "65535"),
        (["--model", "nowhere"], "no model folder"),
        (["--model", "a", "--model", "toxicity=b"], "Two --model are for TOXICITY"),
        (["--model", "SPAM=pretrained"], "does not score SPAM"),
        (["--model", "INSULT="], "names no model"),
    ],
)
def test_the_command_refuses_before_it_serves(flags, named, monkeypatch):
    monkeypatch.delenv("AGGREXP_API_KEY", raising=False)
    code, _, err = command("serve", "--port", 0, *flags)
    assert code == 2 and named in err
