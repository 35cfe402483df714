import signal
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from sqlalchemy import Engine, event
from support import client_of_store

from aggrexp.tracking.client import steady_client


def test_ctrl_c_inside_a_write_lets_it_finish(project):
    client = client_of_store()
    run_id = client.create_run("0").info.run_id

    def press(connection, cursor, statement, *_):
        if statement.startswith("INSERT"):
            signal.raise_signal(signal.SIGINT)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    event.listen(Engine, "after_cursor_execute", press)
    try:
        with pytest.raises(KeyboardInterrupt):
            client.set_tag(run_id, "written", "yes")
    finally:
        event.remove(Engine, "after_cursor_execute", press)
        signal.signal(signal.SIGINT, before)
    assert client.get_run(run_id).data.tags["written"] == "yes"


def test_a_request_that_gets_no_answer_is_sent_again(monkeypatch):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    answers = [b"", b"", b'HTTP/1.0 200 OK\r\n\r\n{"experiment_id": "7"}']

    class HangsUpTwice(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.wfile.write(answers.pop(0))

    with HTTPServer(("127.0.0.1", 0), HangsUpTwice) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        client = steady_client(f"http://127.0.0.1:{server.server_port}")
        try:
            assert client.create_experiment("talk") == "7"
        finally:
            server.shutdown()
