"""What Prodigy's `db-out` writes."""

import pandas as pd

from aggrexp.corpus.columns import named
from aggrexp.corpus.exports.export import Export
from aggrexp.corpus.meanings import meaning, name_meaning
from aggrexp.corpus.votes import Ballots
from aggrexp.errors import AggrexpError
from aggrexp.tables.cells import YES_OR_NO, as_text, is_number, keyword, quoted
from aggrexp.tables.nested import Record, records_in

_LEAST_KNOWN_ANSWERS = 0.25  # With a smaller share of them, `answer` is some other column.


def prodigy(table: pd.DataFrame) -> Export | None:
    """`answer` is the annotator's reply to the `label` shown, or to the options in `accept`."""
    table = table.rename(columns={n: keyword(n) for n in _own_fields(table)})
    if "answer" not in table.columns or not {"label", "accept"} & set(table.columns):
        return None
    answers = pd.Series([keyword(cell) for cell in table["answer"]], table.index)
    given = answers[answers != ""]
    is_known = given.isin(["accept", "reject", "ignore"])
    if given.empty or is_known.mean() < _LEAST_KNOWN_ANSWERS or _has_yes_or_no_labels(table):
        return None
    if not is_known.all():
        row = given.index[~is_known][0]
        raise AggrexpError(
            f"Row {row} of this Prodigy export has the answer {quoted(table['answer'][row])}. "
            "Make it accept, reject or ignore."
        )
    kept = table[answers.isin(["accept", "reject"])]
    accepted = answers[kept.index].eq("accept")
    read = _from_choices if "accept" in table.columns else _from_yes_or_no
    plain, names = read(kept, accepted)
    return Export("Prodigy", plain, tuple(names), len(table) - len(kept))


def _own_fields(table: pd.DataFrame) -> list[str]:
    """The columns that a spreadsheet's user may have recased, where each is there once."""
    found = (named(table, [name]) for name in ("answer", "label", "accept"))
    return [names[0] for names in found if len(names) == 1]


def _has_yes_or_no_labels(table: pd.DataFrame) -> bool:
    """Those are verdicts already, and no names that an annotator was asked about."""
    return "label" in table.columns and all(keyword(cell) in YES_OR_NO for cell in table["label"])


def _from_choices(table: pd.DataFrame, accepted: pd.Series) -> tuple[pd.DataFrame, list[str]]:
    chosen = [_chosen_options(task) for task in table.to_dict("records")]
    labels = pd.Series(chosen, table.index, object).where(accepted, None)
    return table.assign(label=labels), ["label"]


def _from_yes_or_no(table: pd.DataFrame, accepted: pd.Series) -> tuple[pd.DataFrame, list[str]]:
    """To reject a label is to give its opposite, where it has one."""
    spelling = {keyword(cell): as_text(cell).strip() for cell in table["label"]}
    shown = pd.Series([spelling[keyword(cell)] for cell in table["label"]], table.index, object)
    names = sorted(set(shown) - {""})
    if len(names) == 2 and False in {name_meaning(name) for name in names}:
        opposite = dict(zip(names, reversed(names), strict=True))
    elif len(names) > 1 and not accepted.all():
        return _column_per_label(table, shown, accepted), names
    else:
        opposite = {name: f"not {name}" for name in names}
    return table.assign(label=shown.where(accepted, shown.map(opposite))), ["label"]


def _chosen_options(task: Record) -> object:
    """To accept with nothing ticked says that no option applies, unless one of them says so."""
    chosen = task["accept"]
    names = {
        as_text(each.get("id")): _option_name(each) for each in records_in(task.get("options"))
    }
    if not isinstance(chosen, list):
        return chosen
    if chosen:
        return [names.get(as_text(option), option) for option in chosen]
    config = task.get("config")
    one_is_needed = isinstance(config, dict) and config.get("choice_style") == "single"
    has_calm_option = any(meaning(keyword(name)) is False for name in names.values())
    return None if one_is_needed or has_calm_option else "none"


def _option_name(option: Record) -> object:
    """An id that is a number only counts the options. The annotator saw the text."""
    if is_number(option.get("id")) and option.get("text"):
        return option["text"]
    return option.get("id")


def _column_per_label(table: pd.DataFrame, shown: pd.Series, accepted: pd.Series) -> pd.DataFrame:
    """To reject one kind says nothing of another, so each gets a column, and each text a row."""
    texts = table["text"].map(as_text) if "text" in table.columns else table.index.to_series()
    votes: dict[str, dict[object, Ballots]] = {}
    for text, name, answer in zip(texts, shown, accepted, strict=True):
        votes.setdefault(name, {}).setdefault(text, Ballots()).append(int(answer))
    firsts = texts.drop_duplicates()
    plain = table.loc[firsts.index].drop(columns=["label", "answer"])
    for name in sorted(set(votes) - {""}):
        ballots = [votes[name].get(text, Ballots()) for text in firsts]
        plain[name] = pd.Series(ballots, firsts.index, object)
    return plain
