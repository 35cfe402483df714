"""The default `select` on Jigsaw from a cold cache, on two cores and on one."""

from aggrexp.report.findings import Findings
from aggrexp.report.publish import publish
from aggrexp.tracking.runs import RunLog
from aggrexp.tracking.store import Store
from benchmarks.common import cold_select, show, timed


def main() -> None:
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
