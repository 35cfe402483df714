"""The whole `select --config thesis` on one core, beside the thesis's own grid search."""

import itertools

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

from aggrexp.corpus.split import make_split
from aggrexp.report.findings import Findings
from aggrexp.search.tuning import GRID
from aggrexp.tracking.runs import RunLog
from aggrexp.tracking.store import Store
from benchmarks.common import corpus, measure, path, show, timed

FITS_PER_CELL, COMPARED = 2, 36


def main() -> None:
    ours = measure("aggrexp", "select", path("wiki"), "--config=thesis", "--set=jobs=1", "--json")
    board = Findings.from_files(RunLog(Store.open(), ours.json["run_id"]).read_file).leaderboard
    rbf = board.query("study == 'subsets' and classifier == 'rbf_svm'")
    wiki = corpus("wiki")
    split = make_split(wiki, 5, 0)

    def svc_f1(run: pd.Series, C: float, gamma: float, rows: tuple[np.ndarray, ...]) -> float:
        X, (train, valid) = wiki.features[run["features"].split(",")].to_numpy(), rows
        X = MinMaxScaler().fit(X[train]).transform(X)
        model = SVC(C=C, gamma=gamma).fit(X[train], wiki.labels[train])
        return f1_score(wiki.labels[valid], model.predict(X[valid]))

    cells = list(itertools.product(GRID, GRID)) * FITS_PER_CELL
    sample = rbf.sample(len(cells), random_state=0).iterrows()
    fits = [
        timed(svc_f1, run, *cell, split.folds[at % 5])[0]
        for at, (cell, (_, run)) in enumerate(zip(cells, sample, strict=True))
    ]
    grid_fits = len(rbf) * len(GRID) ** 2 * 5
    theirs = np.mean(fits) * grid_fits
    print(
        f"SVC: {len(fits)} of {grid_fits:,} fits timed, {FITS_PER_CELL} for each cell of the grid"
    )
    show([ours.cost | {"SVC hours": theirs / 3600, "times faster": theirs / ours.seconds}])

    some = rbf.sample(COMPARED, random_state=1)
    exact = [svc_f1(r, r["C"], r["gamma"], (split.dev, split.test)) for _, r in some.iterrows()]
    held_out = {
        "runs": len(board),
        "best of all runs": board["test_f1"].max(),
        "winner": ours.json["test"]["f1"],
        f"fast, mean of {COMPARED}": some["test_f1"].mean(),
        "SVC, the same": np.mean(exact),
    }
    show([held_out])
