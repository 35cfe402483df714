"""The guided search beside the whole grid of 68 preprocessings and the four fast classifiers."""

from typing import Any

from aggrexp.config import load_settings
from aggrexp.features.density import Density
from aggrexp.search.analysis import classifiers_table, densities_table
from aggrexp.search.candidate import Candidate, finished
from aggrexp.search.preprocessings import measure_densities, study_blocks, study_preprocessings
from aggrexp.search.sampling import within_max_rows
from aggrexp.search.workspace import open_workspace
from benchmarks.common import corpus, show

FAST = ["sgd_svm", "naive_bayes", "logistic", "linear_svm"]


def study(name: str, **changes: Any) -> tuple[list[Candidate], dict[str, Density]]:
    """Without tuning, which would flatter the guided search."""
    settings = load_settings(None, {"preprocessings": {"classifiers": FAST, "tuned": 0} | changes})
    with open_workspace(corpus(name), settings) as work:
        data = within_max_rows(work).read(study_blocks(settings.preprocessings))
        densities = measure_densities(work.runner, data)
        return list(study_preprocessings(work.runner, data, densities)), densities


def main() -> None:
    for name in ("fox", "impermium", "formspring", "jigsaw", "natural", "davidson"):
        events, densities = study(name, search="all")
        grid, guided = finished(events), finished(study(name)[0])
        row = {"corpus": name, "grid": len(grid), "guided": len(guided)}
        row |= {"grid's best": grid[0].name, "F1": grid[0].f1}
        show([row | {"guided best": guided[0].name, "its F1": guided[0].f1}])
        if name == "formspring":
            show(classifiers_table(events))
            cased = study(name, classifiers=["naive_bayes"], lowercase=False)[1]
            table = densities_table(densities)
            show(table.assign(cased=[cased[each].density for each in table["preprocessing"]]))
