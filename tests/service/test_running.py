"""The command itself, on a model's folder, with real clients on loopback."""

import http.client
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
from support import comments, spawn

import aggrexp
from aggrexp.encoders.catalogue import GENERAL
from aggrexp.models.pretrained import PretrainedDetector
from aggrexp.service.roster import HEADS

pytestmark = pytest.mark.slow
RUDE = "Shut up, you stupid idiot."
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


def score(running, texts, **options):
    headers = {"Authorization": f"Bearer {running.key}"}
    return requests.post(
        f"{running.url}/v1/score", json={"comments": texts} | options, headers=headers, timeout=60
    )


def test_concurrent_scores_equal_those_of_predict(running, model_with_encoder):
    texts = list(comments(48, 700)["text"])
    with ThreadPoolExecutor(16) as pool:
        found = pool.map(lambda text: score(running, [text]).json()["predictions"][0], texts)
    expected = aggrexp.load_model(model_with_encoder).predict(texts).to_dict("records")
    assert list(found) == [pytest.approx(each, abs=1e-6) for each in expected]


def test_googles_client_gets_every_attribute_with_no_network(running, model_with_encoder):
    discovery = pytest.importorskip("googleapiclient.discovery")
    import httplib2
    from googleapiclient.errors import HttpError

    client = discovery.build(
        "commentanalyzer",
        "v1alpha1",
        developerKey=running.key,
        discoveryServiceUrl=f"{running.url}/$discovery/rest?version=v1alpha1",
        static_discovery=False,
        cache_discovery=False,
        http=httplib2.Http(proxy_info=None),
    )
    body = {"comment": {"text": RUDE}, "requestedAttributes": {name: {} for name in HEADS}}
    call = client.comments().analyze(body=body, x__xgafv="2", prettyPrint=False)
    assert call.uri.startswith(running.url)
    scores = call.execute()["attributeScores"]
    general = PretrainedDetector.fetch(GENERAL).predict([RUDE])
    expected = {name: general[head][0] for name, head in HEADS.items()}
    expected["TOXICITY"] = aggrexp.load_model(model_with_encoder).predict([RUDE])["probability"][0]
    assert {name: each["summaryScore"]["value"] for name, each in scores.items()} == pytest.approx(
        expected
    )
    with pytest.raises(HttpError, match="does not support request languages: fr"):
        client.comments().analyze(body=body | {"languages": ["fr"]}).execute()


def test_a_body_of_300_mb_is_refused_before_it_is_sent_and_never_held(running):
    psutil = pytest.importorskip("psutil")
    connection = http.client.HTTPConnection(running.url.removeprefix("http://"), timeout=30)
    connection.request(
        "POST", f"/v1/score?key={running.key}", headers={"Content-Length": 300_000_000}
    )
    assert connection.getresponse().status == 413
    connection.close()

    server, sizes = psutil.Process(running.pid), []

    def chunks():
        for _ in range(300):
            sizes.append(server.memory_info().rss)
            yield b" " * 1_000_000

    answer = requests.post(f"{running.url}/v1/score?key={running.key}", data=chunks(), timeout=60)
    assert answer.status_code == 413 and max(sizes) - sizes[0] < 30_000_000


@pytest.mark.skipif(not CHROMIUM, reason="no chromium on PATH")
def test_the_page_on_a_phone_with_no_network(running):
    playwright = pytest.importorskip("playwright.sync_api")
    expect = playwright.expect
    typed = f"😀 <script>document.title = 1</script> <img src=x> {RUDE} {'w' * 90}"
    flags = ["--disable-background-networking", "--no-proxy-server"]
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=flags)
        page, fetched = browser.new_page(viewport={"width": 360, "height": 740}), []
        page.on("request", lambda request: fetched.append(request.url))
        page.goto(running.url)
        page.get_by_label("Comment").fill(typed)
        page.get_by_role("button").click()
        page.get_by_label("API key").fill(running.key)
        page.get_by_role("button").click()
        (answer,) = score(running, [typed], explain=True).json()["predictions"]
        expect(page.locator("#action")).to_have_text(answer["action"], timeout=60_000)
        assert page.locator("#marked").text_content() == typed
        assert page.locator("#result :is(script, img)").count() == 0
        raising = [word["text"] for word in answer["explanation"]["words"] if word["effect"] > 0]
        assert "you" in raising
        assert page.locator("mark.raises").all_text_contents() == raising
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        page.screenshot(path=running.log.with_name("page.png"), full_page=True)

        page.get_by_role("link", name="The API").click()
        expect(page.get_by_text("/v1/score").first).to_be_visible(timeout=60_000)
        assert all(url.startswith(running.url) for url in fetched)
        browser.close()


def test_schemathesis_finds_no_server_error(running):
    pytest.importorskip("schemathesis")
    checks = "not_a_server_error,response_schema_conformance,status_code_conformance"
    options = [f"--checks={checks}", "--max-examples=25", "--seed=0", "--include-method=POST"]
    options += ["--phases=examples,fuzzing", f"--header=Authorization: Bearer {running.key}"]
    process = spawn("schemathesis", "run", f"{running.url}/openapi.json", *options)
    out, err = process.communicate(timeout=300)
    assert process.returncode == 0, out + err


def test_it_stops_cleanly_having_logged_no_secret_and_imported_no_mlflow(running):
    """This ends the service, so it comes last."""
    requests.post(f"{running.url}/v1/score?key={running.key}", json={"comments": RUDE}, timeout=60)
    assert score(running, [RUDE]).ok
    running.send_signal(signal.SIGTERM)
    assert running.wait(30) == 0
    log = running.log.read_text()
    assert "Listening on" in log and "fastapi" in log
    assert [word for word in (running.key, "idiot", "mlflow", "Traceback") if word in log] == []
