"""What --label names, and the votes that each row has for it."""

import re
from dataclasses import dataclass

import pandas as pd

from aggrexp.corpus.columns import StoredNames, find_column
from aggrexp.corpus.corpus import AssumedSides
from aggrexp.corpus.formspring import formspring_majority, is_formspring
from aggrexp.corpus.label_column import label_columns, other_label_columns
from aggrexp.corpus.labels import LabelColumn, Reading, read_labels
from aggrexp.corpus.meanings import name_words, names_a_kind
from aggrexp.corpus.sources import PlainTable
from aggrexp.corpus.values import Values
from aggrexp.corpus.votes import as_shares, one_entry_a_vote
from aggrexp.errors import MissingColumn
from aggrexp.tables.cells import quoted


@dataclass(frozen=True)
class RowLabels:
    tally: pd.DataFrame  # The columns `aggressive` and `votes`, for each row that has a label.
    columns: list[str]
    label: str
    positive: str
    calm: tuple[str, ...]
    assumed: AssumedSides | None
    notes: list[str]


def names_in(label: str) -> list[str]:
    """Every column that this --label could mean, before the header is known."""
    return [label, *label.split(","), *re.split("[,+]", label)]


def separate_labels(table: pd.DataFrame, label: str) -> list[str]:
    """`a` and `b` for `a,b`."""
    return _parts(table, label, ",")


def joined_columns(table: pd.DataFrame, label: str) -> list[str]:
    """The columns `a` and `b` for `a+b`."""
    return list(dict.fromkeys(find_column(table, part, "--label") for part in _parts(table, label)))


def row_labels(
    source: PlainTable,
    joined: list[str],
    taken: list[str],
    names: StoredNames,
    positive: Values | None,
    ignore: Values | None,
) -> RowLabels:
    """Read the `joined` columns, or without any, the one that evidently holds the labels."""
    table, notes = source.table, []
    if joined:
        used = joined
        columns = [_column(table, name, names, len(joined) > 1, positive) for name in joined]
        label = "+".join(map(names.plain, joined))
    elif is_formspring(table):
        used, majority = [], formspring_majority(table)
        label = str(majority.name)
        columns = [LabelColumn(majority, "aggressive", quoted(label))]
    else:
        used = label_columns(table, taken, source.export.answers if source.export else ())
        if len(used) == 1:
            label, columns = names.plain(used[0]), [_column(table, used[0], names, False, positive)]
        else:
            label = f"majority of {used[0]} to {used[-1]}"
            columns = [LabelColumn(pd.concat(table[name] for name in used), label, quoted(label))]
        if others := other_label_columns(table, [*taken, *used]):
            notes.append(f"Other columns that --label could name: {names.listed(others)}.")

    readings = read_labels(columns, positive, ignore)
    votes = _any_of(readings).groupby(level=0)
    said = [reading.note for reading in readings]
    if len(readings) > 1:
        said.append(f"A row is aggressive if any of these {len(readings)} columns says so.")
    return RowLabels(
        tally=pd.DataFrame({"aggressive": votes.sum(), "votes": votes.size()}),
        columns=used,
        label=label,
        positive="; ".join(sorted({reading.positive for reading in readings})),
        calm=tuple(sorted({word for reading in readings for word in reading.calm})),
        assumed=readings[0].assumed,
        notes=said + notes,
    )


def _parts(table: pd.DataFrame, label: str, separator: str = "+") -> list[str]:
    """A column that has the separator in its own name wins."""
    parts = [part.strip() for part in label.split(separator) if part.strip()]
    try:
        find_column(table, label, "--label")
    except MissingColumn:
        return list(dict.fromkeys(parts)) or [label]
    return [label]


def _column(
    table: pd.DataFrame, name: str, names: StoredNames, is_joined: bool, positive: Values | None
) -> LabelColumn:
    counts_a_kind = names_a_kind(name) and sum(map(names_a_kind, table.columns)) > 1
    may_count = is_joined or counts_a_kind
    says_votes = names_a_kind(name) or bool({"vote", "votes"}.intersection(name_words(name)))
    shares = as_shares(table, name) if positive is None and (may_count or says_votes) else None
    cells = one_entry_a_vote(table[name]) if shares is None else shares
    return LabelColumn(cells, name, names.shown(name), may_count)


def _any_of(readings: list[Reading]) -> pd.Series:
    """A vote is aggressive if any column says so, and calm only if all of them do."""
    if len(readings) == 1:
        return readings[0].sides.dropna().astype(bool)
    # Rows repeat in the index, so the nth vote of one column meets the nth of another.
    sides = pd.concat(
        [
            reading.sides.set_axis([reading.sides.index, reading.sides.groupby(level=0).cumcount()])
            for reading in readings
        ],
        axis="columns",
    )
    aggressive = sides.eq(True).any(axis="columns")
    return aggressive[aggressive | sides.notna().all(axis="columns")].droplevel(1)
