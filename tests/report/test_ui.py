import socket
import subprocess
import sys
from dataclasses import replace

import pytest

from aggrexp.errors import AggrexpError
from aggrexp.tracking import ui
from aggrexp.tracking.store import Store
from aggrexp.tracking.views import comparison_link


@pytest.fixture
def taken():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]


def test_select_links_to_its_view_on_the_usual_port(project):
    assert project.link.startswith("http://127.0.0.1:5000/#/experiments/")
    assert project.link.endswith(f"viewStateShareKey={project.comments.run_id}")


def test_a_server_store_gets_a_link_without_credentials_and_no_server(
    project, command, monkeypatch
):
    store = replace(project.store, uri="https://me:se@cret@mlflow.example:8443/ml/?auth=secret")
    monkeypatch.setattr(Store, "open", lambda create: store)
    monkeypatch.delattr(subprocess, "Popen")
    code, answer, _ = command("ui")
    assert (code, answer["serving"]) == (0, False)
    assert answer["link"] == comparison_link(store, project.comments.run_id)
    assert answer["link"].startswith("https://mlflow.example:8443/ml/#/experiments/")


def test_a_free_port_replaces_the_usual_one(taken, monkeypatch):
    monkeypatch.setattr(ui, "PORT", taken)
    assert ui.choose_port(None) not in (0, taken)


def test_a_port_that_was_asked_for_is_not_replaced(taken):
    for port in (taken, 70_000, -1):
        with pytest.raises(AggrexpError, match=f"port {port}"):
            ui.choose_port(port)


def test_a_password_is_in_neither_the_command_line_nor_the_error(monkeypatch):
    commands, start = [], subprocess.Popen
    complain = "import os, sys; sys.exit(os.environ['MLFLOW_BACKEND_STORE_URI'] + ' is down')"

    def failing(command, **options):
        commands.append(" ".join(command))
        server = start([sys.executable, "-c", complain], **options)
        server.wait()
        return server

    monkeypatch.setattr(subprocess, "Popen", failing)
    store = Store("postgresql://me:secret@db.example/runs", None, None)
    with pytest.raises(AggrexpError) as error, ui.running_server(store, ui.choose_port(0)):
        pass
    assert "postgresql://db.example/runs is down" in str(error.value)
    assert "--host 127.0.0.1" in commands[0]
    assert "secret" not in commands[0] + str(error.value)


def test_without_a_store_nothing_is_created(command, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path / 'mlflow.db'}")
    code, _, error = command("ui")
    assert code == 2 and "no tracking store" in error
    assert not list(tmp_path.iterdir())
