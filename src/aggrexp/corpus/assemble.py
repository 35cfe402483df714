"""From a plain table to the corpus of one label, with notes on what was understood."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from aggrexp.corpus import votes
from aggrexp.corpus.columns import StoredNames, features_in, find_column, named
from aggrexp.corpus.corpus import Corpus, comment_keys
from aggrexp.corpus.row_labels import joined_columns, names_in, row_labels
from aggrexp.corpus.sources import PlainTable, features_instead_of_text
from aggrexp.corpus.text_column import comments_in, prose_columns, text_column, why_not_comments
from aggrexp.errors import AggrexpError
from aggrexp.tables.cells import as_text, counted, keyword, listed, quoted, tidy


def assemble(
    plain: PlainTable, name: str, source: str, flags: dict[str, Any], feature_names: Sequence[str]
) -> Corpus:
    table, notes = plain.table, list(plain.notes)
    text, label, group = (as_text(flags.get(flag)) for flag in ("text", "label", "group"))
    features = features_instead_of_text(table, text, feature_names)
    if features and not group and named(table, ["group"]):
        group = "group"
    names = StoredNames(table, [text, *names_in(label), group, *features.values()])

    joined = joined_columns(table, label) if label else []
    group_at = find_column(table, group, "--group") if group else None
    taken = [column for column in (*joined, group_at, *features.values()) if column]
    text_at = None if features else _checked_text_column(table, text, joined, taken)
    if features:
        notes.append(_features_note(list(features), feature_names))
    else:
        notes.append(_comments_note(table, text_at, names, chosen_by_user=bool(text)))
    taken += filter(None, [text_at])

    found = row_labels(plain, joined, taken, names, flags.get("positive"), flags.get("ignore"))
    notes += found.notes
    tally = found.tally
    if blank := len(table) - len(tally):
        first = table.index.difference(tally.index)[0]
        notes.append(f"Left out {counted(blank, 'row')} with no label; the first is row {first}.")
    table = table.loc[tally.index]

    texts, conflicts = None, None
    if not features:
        comments = pd.Series(comments_in(table, text_at), table.index, object)
        keys = pd.Series(comment_keys(comments), table.index)
        items = _items(table, keys, group_at)
        used = [*taken, *found.columns]
        if votes.has_row_per_annotator(table, items, tally, used, plain.export is not None):
            tally = votes.merged(tally, items)
            table = table.loc[tally.index]
        texts = comments[table.index].tolist()
        conflicts = votes.conflict_note(keys[table.index], votes.majority(tally))
    labels = votes.majority(tally)
    notes += filter(None, [votes.agreement_note(tally), conflicts])
    notes.append(
        f"Read {counted(len(table), 'row')}: {labels.sum():,} aggressive, {(~labels).sum():,} calm."
    )
    if texts and not any(texts):
        raise AggrexpError("Every comment is empty. Name the column that holds them with --text.")
    if texts and (empty := texts.count("")):
        notes.append(f"Kept {counted(empty, 'empty comment')}.")

    return Corpus(
        name=name,
        source=source,
        texts=texts,
        features=features_in(table, features) if features else None,
        labels=labels,
        groups=_groups(table[group_at], names.shown(group_at), notes) if group_at else None,
        held_out=_held_out(table, notes),
        rows=table.index.to_numpy(int),
        table=table.reset_index(drop=True),
        dropped=plain.dropped + blank,
        notes=tuple(notes),
        flags=flags,
        label=found.label,
        positive=found.positive,
        calm=found.calm,
        assumed=found.assumed,
    )


def _checked_text_column(
    table: pd.DataFrame, flag: str, joined: list[str], taken: list[str]
) -> str | None:
    column = text_column(table, flag, taken)
    if column in joined:
        raise AggrexpError(f"--text and --label both name {quoted(column)}. Change one of them.")
    if column and not flag and (content := why_not_comments(table[column])):
        raise AggrexpError(
            f"Column {quoted(column)} holds {content}, not comments. Name the column of comments "
            f"with --text: one of {listed(table.columns)}."
        )
    return column


def _features_note(found: list[str], features: Sequence[str]) -> str:
    missing = [name for name in features if name not in found]
    lacks = f" It lacks {listed(missing, len(missing))}." if missing else ""
    return f"This is a feature table with {len(found)} of the {len(features)} features.{lacks}"


def _comments_note(
    table: pd.DataFrame, column: str | None, names: StoredNames, chosen_by_user: bool
) -> str:
    if column is None:
        return "This is the Formspring corpus: a comment is a question and its answer."
    others = [] if chosen_by_user else prose_columns(table, [column])
    instead = f" Other columns that --text could name: {names.listed(others)}." if others else ""
    return f"Comments are in column {names.shown(column)}.{instead}"


def _items(table: pd.DataFrame, keys: pd.Series, group_at: str | None) -> np.ndarray:
    """A number for each row, equal for copies of a comment within one group and one split."""
    apart = named(table, ["split"])[:1]
    if group_at and not votes.names_annotators(group_at):
        apart.append(group_at)
    return keys.groupby([keys, *(table[name].map(tidy) for name in apart)]).ngroup().to_numpy()


def _groups(column: pd.Series, shown: str, notes: list[str]) -> np.ndarray:
    groups = [tidy(cell) for cell in column]
    blank = groups.count("")
    alone = f", and is blank in {counted(blank, 'row')}" if blank else ""
    found = counted(len(set(groups) - {""}), "group")
    notes.append(f"Column {shown} holds {found}{alone}.")
    return np.array(groups, dtype=object)


def _held_out(table: pd.DataFrame, notes: list[str]) -> np.ndarray | None:
    if not (found := named(table, ["split"])):
        return None
    sides, name = table[found[0]].astype(object).map(keyword), quoted(found[0])
    odd = sides.index[~sides.isin(["train", "dev", "test"])]
    held_out = sides.eq("test").to_numpy(bool)
    if held_out.any() and odd.empty:
        notes.append(f"Column {name} holds out {counted(held_out.sum(), 'row')}.")
        return held_out
    why = "no row is test" if odd.empty else f"row {odd[0]} is not train, dev or test"
    notes.append(f"Column {name} does not fix the held-out rows: {why}.")
    return None
