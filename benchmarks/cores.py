"""The default `select` on Jigsaw from a cold cache, on two cores and on one."""

from benchmarks.common import cold_cache, measure, path, show


def main() -> None:
    rows = []
    for jobs in (2, 1):
        line = "aggrexp", "select", path("jigsaw"), f"--set=jobs={jobs}", "--json"
        found = measure(*line, env=cold_cache())
        rows.append({"jobs": jobs} | found.cost | {"F1": found.json["test"]["f1"]})
    show([row | {"speed-up": rows[1]["seconds"] / row["seconds"]} for row in rows])
