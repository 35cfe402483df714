import json
import shutil
import signal
import sys
from contextlib import contextmanager

import pytest
from support import spawn

import aggrexp

playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
psutil = pytest.importorskip("psutil", reason="psutil is not installed")
expect = playwright.expect
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="no chromium on PATH")]


@contextmanager
def browser_page(allowed, offline=False):
    """A page that can load only what starts with `allowed`."""
    flags = [
        "--disable-background-networking",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=flags)
        page = browser.new_page(viewport={"width": 2200, "height": 1200}, offline=offline)
        page.route(lambda url: not url.startswith(allowed), lambda route: route.abort())
        page.add_init_script("localStorage['mlflow.assistant.fab.autoOpenedOnFirstLoad_v1'] = true")
        expect.set_options(timeout=60_000)
        yield page
        browser.close()


@contextmanager
def serving(stop):
    """The link that `aggrexp ui` prints. It must end cleanly, with its server, on `stop`."""
    command = [sys.executable, "-m", "aggrexp", "ui", "--port", "0", "--json"]
    with spawn(*command, stderr=None) as process:
        try:
            link = json.loads(process.stdout.readline())["link"]
            servers = psutil.Process(process.pid).children(recursive=True)
            sockets = [found for server in servers for found in server.net_connections()]
            assert {s.laddr.ip for s in sockets if s.status == "LISTEN"} == {"127.0.0.1"}
            yield link
        finally:
            process.send_signal(stop)
    assert process.returncode == 0
    assert not psutil.wait_procs(servers, timeout=30)[1]


def cell(page, row, column):
    return page.locator(f'.ag-row[row-index="{row}"] [col-id="{column}"]')


def test_the_link_opens_the_comparison_and_the_registry_shows_the_champion(project):
    found = project.comments
    model = aggrexp.train(run=found.run_id, overrides={"jobs": 1}).model
    with serving(signal.SIGTERM) as link, browser_page(home := link.partition("#")[0]) as page:
        assert link.partition("#")[2] == project.link.partition("#")[2]
        page.goto(link)
        expect(page.get_by_text(f"{len(found.leaderboard)} matching runs")).to_be_visible()
        headings = set(page.locator(".ag-header-cell").all_inner_texts())
        assert headings >= {"study", "classifier", "ranking", "preprocessing", "winner"}
        assert headings >= {"f1", "n_features", "feature_density", "runtime_s"}
        rows = range(min(len(found.leaderboard), 20))
        scores = [float(cell(page, row, "metrics.`f1`").inner_text()) for row in rows]
        assert scores == pytest.approx(list(found.leaderboard["f1"][: len(rows)]))
        (won,) = (row for row in rows if cell(page, row, "tags.`winner`").inner_text() == "true")
        expect(cell(page, won, "attributes.`Run Name`")).to_contain_text(found.winner["name"])

        page.locator('label:has(input[value="CHART"])').click()
        for metric in ("feature_density", "n_features", "runtime_s"):
            chart = page.locator(".js-plotly-plot", has=page.locator(".xtitle", has_text=metric))
            expect(chart.locator(".ytitle")).to_have_text("f1")
            expect(chart.locator(".point")).to_have_count(len(found.leaderboard))

        page.goto(f"{link.partition('?')[0]}/{found.run_id}")
        expect(page.get_by_text(f"runs is “{found.winner['name']}”")).to_be_visible()
        page.goto(f"{home}#/models/{model['name']}")
        expect(page.get_by_role("row").filter(has_text="Version 1")).to_contain_text("champion")


def test_ctrl_c_stops_the_server(project):
    with serving(signal.SIGINT):
        pass


def test_the_report_works_with_the_network_off(project, command, tmp_path):
    out = tmp_path / "report.html"
    command("report", "--out", out)
    with browser_page(out.as_uri(), offline=True) as page:
        faults = []
        for event in ("requestfailed", "pageerror", "console"):
            page.on(event, lambda fault: faults.append(fault))
        page.goto(out.as_uri())
        assert page.title() == "What detects aggression in forum"
        widths = page.locator("img").evaluate_all("images => images.map(i => i.naturalWidth)")
        assert len(widths) == 7 and all(widths)
        expect(page.locator(".comment").first).to_contain_text(project.markup)

        sizes = page.locator("#leaderboard tbody tr:visible td:nth-child(8)")
        board = project.comments.leaderboard
        for descending in (True, False):
            page.get_by_role("button", name="Features").click()
            shown = [int(size.replace(",", "")) for size in sizes.all_inner_texts()]
            assert shown == sorted(board["n_features"], reverse=descending)
        page.get_by_role("searchbox").fill("finals")
        expect(sizes).to_have_count(len(project.comments.candidates("finals")))
        assert not faults
