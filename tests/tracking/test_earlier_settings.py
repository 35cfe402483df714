"""What `train` takes over from the runs of the first release, and from later ones."""

from pathlib import Path

import pandas as pd
import pytest

from aggrexp.config import load_settings
from aggrexp.corpus.task import DetectionTask
from aggrexp.errors import AggrexpError
from aggrexp.steps.load import read_checked
from aggrexp.tracking.plans import Request
from aggrexp.tracking.runs import parent_run
from aggrexp.tracking.searches import earlier_searches, search_tags
from aggrexp.tracking.store import Store
from aggrexp.tracking.tasks import Registered, version_tags


def plans(store, overrides=None):
    """That of a plain `train`, and that of `train --run`."""
    request = Request("talk.csv", {}, None, overrides, read_checked)
    run_id = earlier_searches(store)[0].run.info.run_id
    return [*request.plans(store), request.plan_for_run(store, run_id)]


def plan_of(store, file="talk.csv"):
    (plan,) = Request(file, {}, None, None, read_checked).plans(store)
    return plan


def record(store, command, overrides=None, tags=None, **flags):
    """A finished run on talk.csv, without its work."""
    (corpus,) = read_checked("talk.csv", flags)
    with parent_run(store, command, corpus, tags=tags or search_tags(corpus, None)) as run:
        run.log_settings(load_settings(None, overrides))
    return run.run_id, corpus


@pytest.mark.parametrize(
    ("stored", "is_chosen"),
    [("[minilm]", False), ("[toxic-bert]", True), ("[minilm]\nlanguage: auto", True)],
)
def test_the_first_releases_default_encoder_was_nobodys_choice(released, stored, is_chosen):
    encoders, _, later_settings = stored.partition("\n")
    for file in Path("mlruns").rglob("settings.yaml"):
        content = file.read_text().replace("encoders: []", f"encoders: {encoders}")
        file.write_text(content + later_settings)
    expected = (encoders.strip("[]"),) if is_chosen else load_settings().finals.encoders
    assert [plan.settings.finals.encoders for plan in plans(Store.open())] == [expected] * 2


def test_a_checks_file_stays_until_a_train_goes_without_it(released):
    store = Store.open()
    links = {"select_run": earlier_searches(store)[0].run.info.run_id}
    for checks in (Path("must.csv").absolute(), None):
        plan = plans(store, {"checks": checks})[0]
        with parent_run(store, "train", plan.corpus) as run:
            run.log_settings(plan.settings)
            run.log(tags=links)
        assert [plan.settings.checks for plan in plans(store)] == [checks] * 2


def test_the_same_positive_is_the_same_label_once_the_column_has_a_new_value(released):
    store, checks = Store.open(), Path("must.csv").absolute()
    _, before = record(store, "select", {"finals.precision": 0.9, "checks": checks}, positive=1)
    table = pd.read_csv("talk.csv", dtype=str)
    table.loc[table.index[table["label"] == "0"][:10], "label"] = "spam"
    pd.concat([table, table[:1].assign(text="Cheap watches")]).to_csv("talk.csv", index=False)
    plan = plan_of(store)
    assert plan.corpus.positive != before.positive
    assert (plan.settings.finals.precision, plan.settings.checks) == (0.9, checks)

    holder = Registered.holder_of(store, "aggrexp-talk")
    scores = holder.facts()["test"]
    holder.version.tags.update(version_tags(DetectionTask.of(before, plan.settings), scores))
    assert holder.relation_to(plan.corpus) == "same task"


def test_settings_stay_dropped_after_a_train_that_reused_an_older_search(released):
    store = Store.open()
    plain, _ = record(store, "select")
    record(store, "select", {"seed": 7})
    assert plan_of(store).settings.seed == 7
    record(store, "train", tags={"select_run": plain})
    assert plan_of(store).settings.seed == load_settings().seed


def test_a_moved_corpus_keeps_its_sheet_and_the_flags_that_still_work(released, caplog):
    store, table = Store.open(), pd.read_csv("talk.csv")
    table[:2].assign(label="calm")[["text", "label"]].to_csv("sheet.csv", index=False)
    record(store, "select", text="text", group="author", labels="sheet.csv")
    Path("data").mkdir()
    Path("talk.csv").move_into("data")
    sheet = Path("sheet.csv").move_into("data").resolve()
    flags = {"text": "text", "labels": [str(sheet)]}
    assert plan_of(store, "data/talk.csv").corpus.flags == flags | {"group": "author"}

    table.drop(columns="author").to_csv("data/talk.csv", index=False)
    assert plan_of(store, "data/talk.csv").corpus.flags == flags
    assert "Going without --group author" in caplog.text

    sheet.unlink()
    with pytest.raises(AggrexpError, match=r"no review sheet.*--labels"):
        plan_of(store, "data/talk.csv")
