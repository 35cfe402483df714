"""The default `select` on Jigsaw from a cold cache, on two cores and on one; and `predict`."""

import os

import pandas as pd

from aggrexp.report.findings import Findings
from aggrexp.report.publish import publish
from aggrexp.tracking.runs import RunLog
from aggrexp.tracking.store import Store
from benchmarks.common import cold_select, corpus, show, timed
from benchmarks.projects import NOW, project


def main() -> None:
    selecting()
    scoring()


def scoring(name: str = "formspring") -> None:
    """How many cores `predict --file` keeps busy, on threads and, ten times over, on workers."""
    work, texts, rows = project(NOW, name), corpus(name).texts, []
    for repeats in (1, 10):
        file = work.folder / f"{repeats}-times.csv"
        numbered = [f"{text} {repeat}" for repeat in range(repeats) for text in texts]
        pd.DataFrame({"text": numbered}).to_csv(file, index=False)
        flags = f"--model={work.model}", f"--file={file}", "--out=scored.csv"
        before = _processor_seconds_of_commands()
        found = work.run("aggrexp", "predict", *flags)
        busy = (_processor_seconds_of_commands() - before) / found.seconds
        rows.append({"comments": len(numbered), **found.cost, "busy cores": busy})
    show(rows)


def _processor_seconds_of_commands() -> float:
    times = os.times()
    return times.children_user + times.children_system


def selecting() -> None:
    two, one = cold_select("jigsaw"), cold_select("jigsaw", 1)
    show(
        [
            {"jobs": jobs, **found.cost, "speed-up": one.seconds / found.seconds}
            | {"runs": found.json["runs"], "F1": found.json["test"]["f1"]}
            for jobs, found in ((2, two), (1, one))
        ]
    )
    run = RunLog(Store.open(), two.json["run_id"])
    seconds, _ = timed(publish, run, Findings.from_files(run.read_file), True)
    show([{"report s": seconds, "MB": len(run.read_file("report.html")) / 1e6}])
