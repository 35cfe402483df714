"""A new version and the champion, measured on the rows that neither has seen."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.metrics import average_precision_score

from aggrexp.blocks.reader import Reader
from aggrexp.checks.own import OwnResult
from aggrexp.corpus.columns import find_column
from aggrexp.corpus.corpus import Corpus
from aggrexp.corpus.split import Split
from aggrexp.corpus.ties import find_ties
from aggrexp.errors import MissingColumn
from aggrexp.models.detector import Detector
from aggrexp.search.metrics import Metrics, confusion, rates, roc_auc
from aggrexp.search.rereading import reading_through_cache
from aggrexp.tables.cells import tidy
from aggrexp.tracking.tasks import Registered


@dataclass
class Contest:
    """A new version, its scores on the held-out rows, and the champion if there is one."""

    corpus: Corpus
    split: Split
    detector: Detector
    log_odds: np.ndarray
    test: Metrics
    champion: Registered | None = None
    own_checks: OwnResult | None = None
    reader: Reader | None = None
    """The search's, whose cache holds these rows."""

    @property
    def holder(self) -> Registered:
        assert self.champion
        return self.champion

    @property
    def holder_title(self) -> str:
        return f"the champion, version {self.holder.version.version}"

    @property
    def holder_targets(self) -> dict[str, float]:
        return self.holder.task.targets if self.holder.task else {}

    @cached_property
    def is_unseen(self) -> np.ndarray:
        """For each held-out row, whether neither model was trained on it or on its group."""
        by_champion = np.isin(self.corpus.keys, self.holder.detector.trained_on)
        by_either = by_champion.copy()
        by_either[self.split.dev] = True
        ties = find_ties(self.corpus)
        seen = np.isin(ties.copies, ties.copies[by_champion])
        for groups in (ties.groups, *self._champions_groups()):
            # A stock reply that many groups share does not show which of them was trained on.
            is_own = pd.Series(groups).groupby(ties.copies).transform("nunique").eq(1)
            seen |= np.isin(groups, groups[by_either & is_own.to_numpy()])
        return ~seen[self.split.test]

    @cached_property
    def ours(self) -> Metrics:
        return self._scores(self.log_odds[self.is_unseen], self.detector)

    @cached_property
    def theirs(self) -> Metrics:
        champion = reading_through_cache(self.holder.detector, self.reader)
        comments = self.corpus.at(self.split.test[self.is_unseen])
        return self._scores(champion.log_odds(comments), champion)

    def comparison(self, *names: str) -> str:
        ours = ", ".join(
            f"its {name} is {self.ours[name]:.4f} against {self.theirs[name]:.4f}" for name in names
        )
        return (
            f"Beside {self.holder_title}, on {self.is_unseen.sum():,} held-out rows that neither "
            f"was trained on, {ours}."
        )

    def _champions_groups(self) -> list[np.ndarray]:
        """Each row's group by the champion's --group, if it had one and that column is there."""
        if column := self.holder.task and self.holder.task.flags.get("group"):
            with suppress(MissingColumn):
                cells = self.corpus.table[find_column(self.corpus.table, column, "--group")]
                names = np.array([tidy(cell) for cell in cells], dtype=object)
                return [find_ties(replace(self.corpus, groups=names)).groups]
        return []

    def _scores(self, log_odds: np.ndarray, detector: Detector) -> Metrics:
        labels = self.corpus.labels[self.split.test[self.is_unseen]]
        found = rates(confusion(labels, expit(log_odds) >= detector.decision.threshold))
        return {
            "F1": float(found["f1"]),
            "precision": float(found["precision"]),
            "recall": float(found["recall"]),
            "ROC AUC": roc_auc(labels, log_odds),
            "average precision": float(average_precision_score(labels, log_odds)),
        }
