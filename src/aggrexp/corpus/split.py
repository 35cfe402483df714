"""The one split, and the one set of folds, that serve every candidate."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from aggrexp.corpus.balance import deal, take_share
from aggrexp.corpus.corpus import Corpus, hashes
from aggrexp.corpus.picked import picked_apart_from
from aggrexp.corpus.split_checks import in_words, require_both_classes, require_units, too_uneven
from aggrexp.corpus.ties import Ties, find_ties, joined, without_crossings
from aggrexp.errors import AggrexpError
from aggrexp.tables.cells import counted

TEST_SHARE = 0.25
# How many times as many rows of a class the fullest fold may have as the emptiest.
_EVEN = 1.25  # Beyond this, an evener split is worth leaving out some copies.
_TOLERABLE = 3  # Beyond this, the mean of the folds' scores says little.
_AS_GOOD = 1.1  # No rows are left out for a smaller gain than this.
_SLACK_ROWS = 2  # In a tiny corpus, folds of 1 and of 3 rows are as even as can be.


@dataclass(frozen=True, eq=False)
class Split:
    """Positions in the corpus. The validation sides of `folds` partition `dev`."""

    dev: np.ndarray
    test: np.ndarray
    folds: tuple[tuple[np.ndarray, np.ndarray], ...]
    units: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint64))
    """For each row of the corpus: equal for rows of one group, or else for near copies."""
    notes: tuple[str, ...] = ()
    """What the user should know, such as why rows are on neither side. They quote no comment."""
    picked: tuple[np.ndarray, ...] = ()
    """The positions in `corpus.picked` that each fold trains on, and last the development set."""

    @property
    def dev_folds(self) -> np.ndarray:
        """For each development row, the fold that scores it."""
        folds = np.empty(len(self.dev), int)
        for fold, (_, valid) in enumerate(self.folds):
            folds[np.isin(self.dev, valid)] = fold
        return folds

    @property
    def sizes(self) -> dict[str, Any]:
        """The rows held out, and those that each fold scores."""
        return {"test": len(self.test), "folds": [len(valid) for _, valid in self.folds]}


def describe_sizes(sizes: dict[str, Any]) -> str:
    return f"{sizes['test']:,} rows are held out, and the folds have {in_words(sizes['folds'])}."


def make_split(corpus: Corpus, folds: int, seed: int) -> Split:
    """Stratified 3:1 and then into even folds. No copy, near copy or group is on two sides.

    Review sheets move no row, so scores with and without them are scores of the same rows.
    """
    if corpus.unmended is None:
        split = _split_as_labelled(corpus, folds, seed)
    else:
        split = _split_as_labelled(replace(corpus, labels=corpus.unmended), folds, seed)
        require_both_classes(corpus, split.test, [valid for _, valid in split.folds])

    notes = list(split.notes)
    if mended := corpus.mended[split.test].sum():
        notes.append(
            f"The sheets change the labels of {counted(mended, 'held-out row')}, so the held-out "
            "score cannot be compared with one from before."
        )
    scored = [*(np.r_[valid, split.test] for _, valid in split.folds), split.test]
    picked = picked_apart_from(corpus, split.units, scored)
    if picked and (tied := len(corpus.picked) - len(picked[-1])):
        notes.append(
            f"Left out {counted(tied, 'picked comment')} that would share a wording or a group "
            "with a held-out row."
        )
    return replace(split, notes=tuple(notes), picked=picked)


def _split_as_labelled(corpus: Corpus, folds: int, seed: int) -> Split:
    ties = find_ties(corpus)
    notes = list(ties.notes)
    rows = np.arange(len(corpus))
    if corpus.held_out is not None:
        rows = _apart_from(corpus, ties, corpus.held_out)
        if barred := len(corpus) - corpus.held_out.sum() - len(rows):
            notes.append(f"Left out {barred} rows that share a comment or group with a test row.")

    split = _evenest(corpus, ties, rows, folds, seed)
    if copies := len(np.setdiff1d(rows, np.concatenate([split.dev, split.test]))):
        notes.append(
            f"Left out {counted(copies, 'row')} that repeat other comments, so that the folds "
            "are even and no copy or group is in two of them."
        )
    return replace(split, units=ties.groups, notes=tuple(notes))


def fixed_split(corpus: Corpus, held_out: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The development and the test rows of a corpus with a `split` column."""
    return _apart_from(corpus, find_ties(corpus), held_out), np.flatnonzero(held_out)


def _apart_from(corpus: Corpus, ties: Ties, held_out: np.ndarray) -> np.ndarray:
    """The rows that are neither held out nor tied to one that is."""
    barred = held_out.copy()
    # Different comments can have equal features, and a published split must reproduce.
    if corpus.texts is not None:
        barred |= np.isin(ties.copies, ties.copies[held_out])
    has_group = ties.groups != ties.copies
    barred |= has_group & np.isin(ties.groups, ties.groups[held_out])
    return np.flatnonzero(~barred)


def _evenest(corpus: Corpus, ties: Ties, rows: np.ndarray, folds: int, seed: int) -> Split:
    """A split of all `rows` if that is even, or else the evenest of a few other ways."""
    splits: list[Split] = []
    refusals: list[AggrexpError] = []

    def attempt(rows: np.ndarray, hold_out_largest: bool = False) -> None:
        try:
            splits.append(_split(corpus, ties, rows, folds, seed, hold_out_largest))
        except AggrexpError as refusal:
            refusals.append(refusal)

    def found(limit: float) -> bool:
        return any(_unevenness(corpus, split) <= limit for split in splits)

    attempt(rows)
    if not found(_EVEN):
        # Stock replies such as "lol" join most authors into one unit.
        fewer = without_crossings(corpus, ties, rows)
        attempt(fewer)
        if not found(_TOLERABLE):
            # A group that is too large for a fold may still fit among the held-out rows.
            attempt(fewer, hold_out_largest=True)
    if not splits:
        raise refusals[0]
    least = min(_unevenness(corpus, split) for split in splits)
    best = next(split for split in splits if _unevenness(corpus, split) <= _AS_GOOD * least)
    if not found(_TOLERABLE):
        raise too_uneven(corpus, best.test, [valid for _, valid in best.folds])
    return best


def _split(
    corpus: Corpus, ties: Ties, rows: np.ndarray, folds: int, seed: int, hold_out_largest: bool
) -> Split:
    if corpus.held_out is None:
        unit_of, counts = _units(corpus, ties, rows, seed)
        require_units(corpus, counts, folds + 1, f"{folds} folds and a held-out set need")
        order = np.arange(len(counts))
        if hold_out_largest:
            largest = (counts / counts.sum(axis=0)).max(axis=1).argmax()
            order = np.append(largest, np.delete(order, largest))
        in_test = np.isin(unit_of, order[take_share(counts[order], TEST_SHARE, spare=folds)])
        dev, test = rows[~in_test], rows[in_test]
    else:
        dev, test = rows, np.flatnonzero(corpus.held_out)
    unit_of, counts = _units(corpus, ties, dev, seed)
    # With two folds, each must still train on two rows of a class.
    needed = folds if folds > 2 else 4
    require_units(corpus, counts, needed, f"Outside the held-out rows, {folds} folds need")
    fold_of = deal(counts, folds)[unit_of]
    pairs = tuple((dev[fold_of != fold], dev[fold_of == fold]) for fold in range(folds))
    require_both_classes(corpus, test, [valid for _, valid in pairs])
    return Split(dev, test, pairs)


def _units(
    corpus: Corpus, ties: Ties, rows: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's unit, and each unit's calm and aggressive rows. Units are in seeded order."""
    # The draw depends on the unit's name alone, so old units keep their order as a corpus grows.
    names = joined(ties.groups[rows], ties.copies[rows])
    draws = hashes(b"%d %d" % (seed, name) for name in names.tolist())
    units, unit_of = np.unique(draws, return_inverse=True)
    counts = np.zeros((len(units), 2), int)
    np.add.at(counts, (unit_of, corpus.labels[rows].astype(int)), 1)
    return unit_of, counts


def _unevenness(corpus: Corpus, split: Split) -> float:
    """The fullest fold's rows of a class over the emptiest fold's, for the worse class."""
    ratios = []
    for members in (corpus.labels, ~corpus.labels):
        sizes = [members[valid].sum() for _, valid in split.folds]
        if corpus.held_out is None:
            # The held-out rows count too, scaled to the size of a fold.
            fold_share = (1 - TEST_SHARE) / len(split.folds)
            sizes.append(members[split.test].sum() * fold_share / TEST_SHARE)
        ratios.append(max(sizes) / (min(sizes) + _SLACK_ROWS))
    return max(ratios)
