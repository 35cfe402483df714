"""Every command through every interface on small corpora, cold and warm."""

import sys

from benchmarks.common import ROOT, cold_cache, measure, path, show


def main() -> None:
    rows = [{"corpus": "", "command": "--help"} | measure("aggrexp", "--help").cost]

    def add(name: str, label: str, *line: object) -> None:
        rows.append({"corpus": name, "command": label} | measure(*line, env=cache).cost)

    for name, source in (("sample", "sample"), ("fox", path("fox"))):
        cache = cold_cache()
        add(name, "featurize, cold", "aggrexp", "featurize", source)
        add(name, "featurize, warm", "aggrexp", "featurize", source)
        cache = cold_cache()
        project = "mlflow", "run", ROOT, "--env-manager", "local", "-P", f"corpus={source}", "-e"
        add(name, "mlflow run select, cold", *project, "select")
        python = f"import aggrexp; aggrexp.select({str(source)!r})"
        add(name, "Python select, warm", sys.executable, "-c", python)
        add(name, "train", "aggrexp", "train", source)
        add(name, "mlflow run train", *project, "train")
        add(name, "predict, one comment", "aggrexp", "predict", "Nobody asked you.")
        add(name, "report", "aggrexp", "report")
    add("fox", "predict --file", "aggrexp", "predict", "--file", path("fox"), "--out", "out.csv")
    add("fox", "evaluate", "aggrexp", "evaluate", path("fox"))
    show(rows)
