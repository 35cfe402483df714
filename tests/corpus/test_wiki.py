import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from aggrexp.corpus import wiki
from aggrexp.corpus.load import read_corpus
from aggrexp.errors import AggrexpError

# Each comment with its aggressive votes out of four.
RATED = [
    ("NEWLINE_TOKENYou `fixed` it,TAB_TOKENyou clown.NEWLINE_TOKENLeave.", 3),
    ("Thanks for the source.", 1),
    ("Well that was a choice.", 2),
    ("Go away", 4),
    ("word " * 251, 0),
    ("Stop. " * 26, 4),
    ("You utter " + "o" * 101, 4),
    ("This one is third of its class.", 0),
    ("Nobody asked you, clown.", 4),
]
COMMENTS = "rev_id\tcomment\tsplit\n" + "".join(
    f"{at}\t{text}\t{'test' if at % 2 else 'train'}\n" for at, (text, _) in enumerate(RATED)
)
VOTES = "rev_id\tworker_id\taggression\n" + "".join(
    f"{at}\t{worker}\t{float(worker < votes)}\n"
    for at, (_, votes) in enumerate(RATED)
    for worker in range(4)
)
KEPT = ['You "fixed" it,\tyou clown.\nLeave.', RATED[1][0], RATED[7][0]]


class Figshare(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        body = self.server.files.get(self.path, "").encode()
        self.send_response(200 if body else 404)
        self.send_header("Content-Length", str(len(body) + self.server.withheld))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Figshare) as server:
        server.files = {"/7038038": COMMENTS, "/7394506": VOTES}
        server.asked, server.withheld = [], 0
        monkeypatch.setattr(wiki, "URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(wiki, "PER_CLASS", 4)
        monkeypatch.setenv("AGGREXP_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_the_recipe_on_a_download_that_happens_once(server):
    corpus = read_corpus("wiki", feature_names=[])
    assert (corpus.name, corpus.source, corpus.texts) == ("wiki", "wiki", KEPT)
    assert corpus.labels.tolist() == [True, False, False]
    assert (corpus.rows.tolist(), corpus.dropped, corpus.held_out) == ([1, 2, 8], 6, None)
    assert read_corpus("wiki", feature_names=[]).digest == corpus.digest
    assert len(server.asked) == 2


def test_a_damaged_download_is_fetched_again(server):
    (wiki.download() / wiki.VOTES).write_text(VOTES[:50])
    assert read_corpus("wiki", feature_names=[]).texts == KEPT
    assert len(server.asked) == 3


@pytest.mark.parametrize(("reply", "withheld"), [("", 0), ("<html>", 0), (COMMENTS, 9)])
def test_a_failed_download_leaves_nothing(server, tmp_path, reply, withheld):
    server.files["/7038038"], server.withheld = reply, withheld
    with pytest.raises(AggrexpError, match=r"Cannot download .* give that folder"):
        read_corpus("wiki", feature_names=[])
    assert not list((tmp_path / "cache" / "wiki").iterdir())


def test_the_two_files_work_from_disk(read, saved, server):
    file = saved(COMMENTS, wiki.COMMENTS)
    with pytest.raises(AggrexpError, match=wiki.VOTES):
        read(file)
    saved(VOTES, wiki.VOTES)
    assert read(file).texts == read(file.parent).texts == KEPT
    assert not server.asked
