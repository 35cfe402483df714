import errno
import json
import os
import signal
import sqlite3
from contextlib import closing

import pytest
from support import (
    SMALL,
    all_runs,
    command,
    command_json,
    finish,
    set_flags,
    spawn,
    wait_until,
)

from aggrexp.cache import ByteStore
from aggrexp.search import subset_folds

pytestmark = pytest.mark.slow


def logged(study):
    with closing(sqlite3.connect("mlflow.db", timeout=30)) as database:
        query = "SELECT count(*) FROM params WHERE key = 'study' AND value = ?"
        return database.execute(query, [study]).fetchone()[0]


@pytest.mark.parametrize(
    ("study", "stop"),
    [
        ("subsets", signal.SIGKILL),
        ("preprocessings", signal.SIGKILL),
        ("finals", signal.SIGKILL),
        ("subsets", signal.SIGINT),
        ("finals", signal.SIGTERM),
    ],
)
def test_a_stopped_select_resumes_to_the_same_result(corpus, assert_undisturbed, study, stop):
    process = spawn("aggrexp", "select", corpus, *set_flags(SMALL | {"jobs": 2}))
    wait_until(lambda: logged(study) or process.poll() is not None)
    os.kill(process.pid, stop)
    # The pipes close only when the workers have gone too.
    _, err = process.communicate(timeout=30)
    if stop == signal.SIGKILL:
        assert process.returncode == -stop
    else:
        assert process.returncode == 130 and "Traceback" not in err
        assert "RUNNING" not in {run.info.status for run in all_runs()}
    before = {run.info.run_id for run in all_runs() if run.info.status == "FINISHED"}

    result = command_json("select", corpus, *set_flags(SMALL))
    assert_undisturbed(result)
    runs = all_runs()
    assert len(runs) == result["runs"] + 1 and before <= {run.info.run_id for run in runs}
    assert {run.info.status for run in runs} == {"FINISHED"}


@pytest.fixture
def disk_fills(monkeypatch):
    """The disk is full from the preprocessing study on."""
    write = ByteStore.write

    def failing(shelf, entries):
        if logged("preprocessings"):
            raise OSError(errno.ENOSPC, "No space left on device")
        write(shelf, entries)

    monkeypatch.setattr(ByteStore, "write", failing)
    return lambda: monkeypatch.setattr(ByteStore, "write", write)


def test_after_a_full_disk_only_what_is_missing_is_fitted(
    corpus, assert_undisturbed, disk_fills, monkeypatch
):
    code, _, err = command("select", corpus, *set_flags(SMALL))
    assert code == 1 and "disk is full" in err
    disk_fills()
    monkeypatch.setattr(subset_folds, "PrefixSolver", None)
    assert_undisturbed(command_json("select", corpus, *set_flags(SMALL)))


def test_a_renamed_corpus_starts_afresh(corpus, disk_fills, project):
    command("select", corpus, *set_flags(SMALL))
    disk_fills()
    (project / corpus).rename("other.csv")
    assert command_json("select", "other.csv", *set_flags(SMALL))["corpus"]["name"] == "other"


def test_changed_settings_do_not_resume(corpus, disk_fills):
    command("select", corpus, *set_flags(SMALL))
    disk_fills()
    before = {run.info.run_id for run in all_runs()}
    result = command_json("select", corpus, *set_flags(SMALL | {"seed": 1}))
    assert len(all_runs()) == len(before) + result["runs"] + 1


def test_two_commands_at_once_on_a_new_store_both_finish(corpus, assert_undisturbed, project):
    (project / "mlflow.db").unlink()
    both = [spawn("aggrexp", "select", corpus, "--json", *set_flags(SMALL)) for _ in range(2)]
    results = [json.loads(finish(process)) for process in both]
    assert results[0]["run_id"] != results[1]["run_id"]
    for result in results:
        assert_undisturbed(result)
