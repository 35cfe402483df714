import json

import pytest

from aggrexp.models.detector import Detector

RUDE = "Shut up, you stupid idiot."


def analyze(client, text=RUDE, **fields):
    body = {"comment": {"text": text}, "requestedAttributes": {"TOXICITY": {}}} | fields
    # With no content type, as many of Perspective's clients send it.
    return client.post("/v1alpha1/comments:analyze?key=any&alt=json", content=json.dumps(body))


def test_the_answer_has_the_published_shape_and_the_score_of_predict(client, model):
    score = {"value": Detector.load(model).predict([RUDE])["probability"][0], "type": "PROBABILITY"}
    spans = [{"begin": 0, "end": len(RUDE), "score": score}]
    unused = {"doNotStore": True, "sessionId": 7, "communityId": "a", "context": {"entries": []}}
    assert analyze(client, clientToken="mine", languages=None, **unused).json() == {
        "attributeScores": {"TOXICITY": {"summaryScore": score, "spanScores": spans}},
        "languages": ["en"],
        "detectedLanguages": ["en"],
        "clientToken": "mine",
    }


def test_sentences_are_scored_in_utf16_units(client, model):
    sentences = ["Thanks 😀 for this!", RUDE, "Bye 😀 now"]
    text = f" {sentences[0]}  {sentences[1]}\n{sentences[2]}"
    spans = analyze(client, text, spanAnnotations=True).json()["attributeScores"]["TOXICITY"]
    units, spans = text.encode("utf-16-le"), spans["spanScores"]
    assert [units[2 * s["begin"] : 2 * s["end"]].decode("utf-16-le") for s in spans] == sentences
    expected = list(Detector.load(model).predict(sentences)["probability"])
    assert [span["score"]["value"] for span in spans] == pytest.approx(expected)


def test_very_many_sentences_share_spans(client):
    answer = analyze(client, "No. " * 1000, spanAnnotations=True).json()
    spans = answer["attributeScores"]["TOXICITY"]["spanScores"]
    assert (len(spans), spans[0]["begin"], spans[-1]["end"]) == (200, 0, 3999)


def test_fields_may_be_in_snake_case_and_a_threshold_leaves_an_attribute_out(client):
    attributes = {"TOXICITY": {"score_threshold": 1}, "INSULT": {"scoreThreshold": 0.1}}
    body = {"comment": {"text": RUDE}, "requested_attributes": attributes, "do_not_store": True}
    answer = client.post("/v1alpha1/comments:analyze", json=body).json()
    assert list(answer["attributeScores"]) == ["INSULT"]


def test_a_threshold_leaves_out_the_spans_below_it(client):
    def spans(threshold):
        attributes = {"TOXICITY": {"scoreThreshold": threshold}}
        text = f"Thanks for this. {RUDE}"
        answer = analyze(client, text, spanAnnotations=True, requestedAttributes=attributes)
        return answer.json()["attributeScores"]["TOXICITY"]["spanScores"]

    calm, rude = spans(0)
    assert spans(calm["score"]["value"] + 0.001) == [rude]


def test_names_need_no_quotes_as_in_perspectives_own_example(client):
    text = 'She wrote "note: {you: idiot}" \\ twice'
    body = f"{{comment: {{text: {json.dumps(text)}}},\n requestedAttributes : {{TOXICITY:{{}}}} }}"
    answer = client.post("/v1alpha1/comments:analyze", content=body)
    assert (answer.status_code, answer.json()) == (200, analyze(client, text).json())
    cut_short = client.post("/v1alpha1/comments:analyze", content=body[:30])
    assert cut_short.status_code == 400 and "not JSON" in cut_short.text


def test_the_errors_that_clients_act_on_have_perspectives_details(client):
    for comment in ({"text": ""}, {}):
        (empty,) = analyze(client, comment=comment).json()["error"]["details"]
        assert empty["errorType"] == "COMMENT_EMPTY"
    (foreign,) = analyze(client, languages=["de"]).json()["error"]["details"]
    assert foreign["errorType"] == "LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE"
    assert foreign["languageNotSupportedByAttributeError"]["attribute"] == "TOXICITY"


def test_only_a_language_that_the_caller_names_is_refused(client):
    answer = analyze(client, "Das ist wirklich ein sehr schöner Beitrag, vielen Dank.").json()
    assert (answer["languages"], answer["detectedLanguages"]) == (["en"], ["de"])
    assert analyze(client, languages=["en-GB"]).json()["languages"] == ["en-GB"]
    dropped = analyze(
        client,
        languages=["de"],
        requestedAttributes={"TOXICITY": {}, "THREAT": {}},
        dropUnsupportedAttributes=True,
    )
    assert dropped.json()["attributeScores"] == {}


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"comment": {"text": ""}}, "non-empty"),
        ({"comment": {"text": RUDE, "type": "HTML"}}, "PLAIN_TEXT"),
        ({"requestedAttributes": {}}, "requestedAttributes"),
        ({"requestedAttributes": {"FLIRTATION": {}}}, "IDENTITY_ATTACK"),
        ({"requestedAttributes": {"TOXICITY": {"scoreType": "RAW"}}}, "PROBABILITY"),
        ({"languages": ["en", "de"]}, "does not support request languages: de"),
    ],
)
def test_errors_have_the_shape_of_googles(client, fields, named):
    answer = analyze(client, **fields)
    error = answer.json()["error"]
    assert (answer.status_code, error["code"], error["status"]) == (400, 400, "INVALID_ARGUMENT")
    assert named in error["message"]


def test_discovery_names_the_address_at_which_it_was_reached(client):
    answer = client.get("/$discovery/rest?version=v1alpha1", headers={"Host": "scorer.test:81"})
    assert answer.json()["rootUrl"] == "http://scorer.test:81/"
