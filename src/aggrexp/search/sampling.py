"""The rows of a large corpus that the preprocessing study reads, as parsing is its main cost."""

from dataclasses import replace

import numpy as np

from aggrexp.corpus.split import Split
from aggrexp.search.workspace import Workspace


def within_max_rows(work: Workspace) -> Workspace:
    """For reading: the whole corpus if it fits, or else `max_rows` of its development rows.

    Each fold gives an equal share, with the classes in proportion, and a row keeps its fold.
    """
    data, settings = work.data, work.data.settings
    if len(work.comments) <= settings.max_rows:
        return work
    per_fold = settings.model_copy(update={"max_rows": settings.max_rows // settings.folds})
    thinned = replace(data, settings=per_fold).thinned
    rows = np.sort(np.concatenate([thinned(valid) for _, valid in data.split.folds]))
    folds = tuple(
        (np.flatnonzero(np.isin(rows, train)), np.flatnonzero(np.isin(rows, valid)))
        for train, valid in data.split.folds
    )
    split = Split(dev=np.arange(len(rows)), test=np.empty(0, int), folds=folds)
    sample = replace(data, labels=data.labels[rows], split=split)
    return replace(work, comments=[work.comments[row] for row in rows], data=sample)
