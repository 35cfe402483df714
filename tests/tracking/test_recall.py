"""What `train` takes over from earlier runs, in the orders in which people give commands."""

import json
import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import TINY, all_runs, children, client_of_store, command, comments, working_in

import aggrexp
from aggrexp.encoders.catalogue import ENCODERS
from aggrexp.errors import AggrexpError
from aggrexp.tracking import recall
from aggrexp.tracking.candidates import RECIPE
from aggrexp.tracking.moving import SOURCE
from aggrexp.tracking.searches import EarlierSearch


def searched(column, together=None, aggressive="1", **flags):
    tags = {"aggrexp.label": column, "aggrexp.positive": aggressive}
    tags[SOURCE] = json.dumps({"corpus": "/f.csv"} | flags)
    if together:
        tags["aggrexp.labels"] = together
    return EarlierSearch(SimpleNamespace(data=SimpleNamespace(tags=tags)))


BOTH = [searched(column, "a,b", label=column) for column in "ba"]


@pytest.mark.parametrize(
    ("newest_first", "given", "added"),
    [
        ([searched("a", group="g"), searched("a", text="body")], {"text": "body"}, {"group": "g"}),
        ([searched("a"), searched("a", text="body", group="g")], {"text": "body"}, {}),
        ([searched("a", label="a", group="g"), *BOTH], {"label": "a,b"}, {"group": "g"}),
        ([searched("a", label="a", labels=["s"]), *BOTH], {"label": "a,b"}, {"labels": ["s"]}),
        ([searched("a", label="a", labels=["s"])], {"label": "a,b"}, {"labels": ["s"]}),
        ([searched("a", label="a", labels=["s"]), *BOTH], {"label": "b"}, {}),
        ([searched("a", labels=["s"]), searched("a", None, "0", positive=0)], {"positive": 0}, {}),
    ],
)
def test_the_group_and_the_sheets_are_those_of_each_tasks_latest_search(newest_first, given, added):
    assert recall._carried_flags(newest_first, given) == given | added


@pytest.mark.slow
def test_sheets_targets_and_checks_outlast_a_refit_and_a_move(project, tmp_path_factory):
    table = comments(200)
    table.to_csv("talk.csv", index=False)
    comments(20, 300).to_csv("checks.csv", index=False)
    table[:3].assign(label=["aggressive", "calm", "aggressive"]).to_csv("sheet.csv", index=False)
    run = aggrexp.select("talk.csv", overrides=TINY).run_id
    asked = {"finals.precision": 0.9, "checks": "checks.csv", "jobs": 1}
    aggrexp.train(run=run, labels="sheet.csv", overrides=asked)

    moved = Path(shutil.copytree(project, tmp_path_factory.mktemp("moved") / "project"))
    Path("checks.csv").unlink()
    with working_in(moved):
        code, out, err = command("train", "--run", run, "--set", "jobs=1", "--json")
        assert code == 0, err
        params = client_of_store().get_run(json.loads(out)["run_id"]).data.params
    assert "sheet.csv" in err and "finals.precision=0.9" in err
    assert params["corpus.sheets"] == "sheet.csv"
    assert params["settings.finals.precision"] == "0.9"
    assert params["settings.checks"] == str(moved / "checks.csv")


def test_a_search_that_lacked_an_encoder_holds_only_while_that_is_missing(monkeypatch):
    def offline(name):
        raise AggrexpError("offline")

    selection = SimpleNamespace(data=SimpleNamespace(tags={"missing.toxic-bert": "offline"}))
    settings = SimpleNamespace(finals=SimpleNamespace(encoders=("minilm", "toxic-bert")))

    def gained(corpus):
        return recall._encoder_gained_since(selection, SimpleNamespace(source=corpus), settings)

    monkeypatch.setattr(recall, "fetch_encoder", offline)
    assert gained("talk") is None
    monkeypatch.setattr(recall, "fetch_encoder", Path)
    assert gained("talk") == "toxic-bert"
    assert gained("wiki") is None  # It was left out because it has seen those comments.


@pytest.mark.slow
def test_offline_a_candidate_that_needs_an_encoder_is_refused_before_its_run(
    project, tiny_catalogue, request, monkeypatch
):
    settings = TINY | {"finals.fusion": True, "finals.encoders": ["minilm"]}
    search = aggrexp.select(table := comments(100), overrides=settings)
    needy = next(run for run in children(search.run_id) if "minilm" in run.data.tags[RECIPE])
    monkeypatch.setitem(ENCODERS, "minilm", replace(ENCODERS["minilm"], source="nobody/nothing"))
    request.getfixturevalue("offline")
    runs = len(all_runs())
    with pytest.raises(AggrexpError, match="cannot be fitted without minilm"):
        aggrexp.train(table, run=needy.info.run_id, overrides={"jobs": 1})
    assert len(all_runs()) == runs
