"""Redraws the manual's pictures from the store in the working folder.

Run it where you ran `make select` and then followed docs/walkthrough.md up to the policy.
It needs the extra `dev`, and chromium. No picture holds a comment of the corpus.
"""

import io
import json
import shutil
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import requests
from PIL import Image
from playwright.sync_api import Page, sync_playwright
from requests.adapters import HTTPAdapter, Retry

from aggrexp.tracking.runs import RunLog
from aggrexp.tracking.store import Store

FOLDER = Path(__file__).parent
COMMENT = "Good point about the budget, but you are a clueless idiot."
PATIENCE_S = 180


@contextmanager
def running(*arguments: str) -> Iterator[subprocess.Popen[str]]:
    command = [sys.executable, "-m", "aggrexp", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


def save(name: str, png: bytes) -> None:
    """With a palette, a picture takes about a third of the room."""
    picture = Image.open(io.BytesIO(png)).convert("RGB")
    picture.quantize(method=Image.Quantize.FASTOCTREE).save(FOLDER / f"{name}.png", optimize=True)


def draw_comparison(page: Page) -> None:
    with running("ui", "--port", "0", "--json") as ui:
        search = json.loads(ui.stdout.readline())
        page.set_viewport_size({"width": 1500, "height": 700})
        page.goto(search["link"])
        page.locator('.ag-row[row-index="9"] [col-id="metrics.`f1`"]').wait_for()
        save("comparison", page.screenshot())


def draw_subsets() -> None:
    """Of the sample, as the curves of a few hundred rows show little but noise."""
    store = Store.open(create=False)
    search = next(store.filtered("attributes.run_name = 'select sample'"))
    save("subsets", RunLog(store, search.info.run_id).read_file("figures/subsets.png"))


def draw_service(page: Page) -> None:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address = f"http://127.0.0.1:{port}"
    with running("serve", "--port", str(port)), requests.Session() as session:
        every_second = Retry(total=PATIENCE_S, backoff_factor=1, backoff_max=1)
        session.mount(address, HTTPAdapter(max_retries=every_second))
        session.get(f"{address}/health", timeout=PATIENCE_S)
        page.set_viewport_size({"width": 720, "height": 400})
        page.goto(address)
        page.get_by_label("Comment").fill(COMMENT)
        page.get_by_role("button").click()
        page.locator("#result").wait_for()
        save("service", page.screenshot(full_page=True))


def main() -> None:
    draw_subsets()
    with sync_playwright() as driver:
        browser = driver.chromium.launch(
            executable_path=shutil.which("chromium"),
            # The browser may reach only the two servers that this script starts.
            args=["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
        )
        page = browser.new_page()
        page.set_default_timeout(PATIENCE_S * 1000)
        draw_comparison(page)
        draw_service(page)


if __name__ == "__main__":
    main()
