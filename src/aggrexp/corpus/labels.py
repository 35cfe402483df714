"""From the values of a label column to aggressive or calm."""

import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from aggrexp.corpus.corpus import AssumedSides, Grounds
from aggrexp.corpus.meanings import meaning, name_meaning, name_words
from aggrexp.corpus.values import LabelValues, Learnt, Values, is_share, typed_words
from aggrexp.errors import AggrexpError
from aggrexp.tables.cells import NUMBER, YES_OR_NO, as_text, is_number, keyword, quoted

_COMPARISONS = {
    ">=": (operator.ge, "{} or more"),
    "<=": (operator.le, "{} or less"),
    ">": (operator.gt, "over {}"),
    "<": (operator.lt, "under {}"),
}
_COMPARISON = re.compile(rf"\s*({'|'.join(_COMPARISONS)})\s*({NUMBER.pattern})\s*")
NO_VERDICT = re.compile(
    "(idk/)?skip(ped)?|unlabell?ed|not_labell?ed|unrated|cancell?ed|ignored?|todo|tbd|pending"
    "|unsure|not_sure|unclear|unknown|undecided"
)
_CODES_FOR_MISSING = ("-1", "-9", "-99", "-999", "99", "999")
_USUAL_NAME_WORDS = {"label", "labels", "class", "target", "gold", "truth", "y"}
_MOST_VOTES = 20  # Larger whole numbers are scores, not counts of annotators.


@dataclass(frozen=True)
class LabelColumn:
    cells: pd.Series  # Indexed by row, with an entry for each vote.
    name: str
    shown: str  # What a note may call it.
    may_count_votes: bool = False


@dataclass(frozen=True)
class Reading:
    sides: pd.Series  # Whether each entry is aggressive; NaN for one without a label.
    positive: str
    note: str
    assumed: AssumedSides | None = None
    calm: tuple[str, ...] = ()


def read_labels(
    columns: Sequence[LabelColumn], positive: Values | None, ignore: Values | None
) -> list[Reading]:
    """A reading of each column. Each value of `positive` must be in at least one of them."""
    whole = {keyword(cell) for column in columns for cell in set(map(as_text, column.cells))}
    chosen, ignored = typed_words(positive, whole), typed_words(ignore, whole)
    if both := chosen & ignored:
        raise AggrexpError(f"--positive and --ignore both name {quoted(min(both))}. Change one.")
    found = [_labelled_values(column, chosen, ignored) for column in columns]
    pairs = list(zip(columns, found, strict=True))
    if positive is None:
        return [_by_default(column, values) for column, values in pairs]

    present = {word for values in found for word in values.counts()}
    if not chosen & present and (comparison := _COMPARISON.fullmatch(str(positive))):
        readings = [_compared(*pair, comparison[1], comparison[2]) for pair in pairs]
        is_one_sided = present == {"0", "1"} and readings[0].sides.nunique() == 1
        if isinstance(positive, Learnt) and is_one_sided:
            raise _unsettled(*pairs[0], f"--positive {positive} does not tell them apart")
        return readings
    all_calm = len(present) == 1 and not meaning(min(present))
    if isinstance(positive, Learnt) and _are_known(present, chosen, set(positive.calm)):
        chosen |= present & _with_synonyms(chosen)
    elif not chosen or not (chosen <= present or all_calm):
        raise _unsettled(*pairs[0], f"not all of --positive {positive} are among them")
    for column, values in pairs:
        _refuse_codes_for_missing(column, values, chosen)
    return [_by_values(column, values, chosen) for column, values in pairs]


def _are_known(present: set[str], aggressive: set[str], calm: set[str]) -> bool:
    """Whether a model's corpus had all these values. A 0 and a 1 are seldom both meant as calm."""
    if present == {"0", "1"} and present <= calm:
        return False
    return present <= _with_synonyms(aggressive | calm)


def _with_synonyms(words: set[str]) -> set[str]:
    """Such as `no` and `false` for `0`, where the words are all of that kind."""
    answers = {YES_OR_NO[word] for word in words} if words <= set(YES_OR_NO) else set()
    return words | {word for word, answer in YES_OR_NO.items() if answer in answers}


def _labelled_values(column: LabelColumn, chosen: set[str], ignored: set[str]) -> LabelValues:
    values = LabelValues(column.cells, chosen | ignored)
    values.forget(ignored)
    words = set(values.counts())
    if not words:
        raise AggrexpError(
            f"Column {quoted(column.name)} holds no labels. Fill it, or name another with --label."
        )
    no_verdict = set(filter(NO_VERDICT.fullmatch, words - chosen))
    # Where nothing else could be the calm side, as in `remove` and `ignore`, such a word is it.
    others = words - no_verdict
    if others - chosen and len(others) > 1:
        values.forget(no_verdict)
    return values


def _by_default(column: LabelColumn, values: LabelValues) -> Reading:
    words = set(values.counts())
    marks_calm = name_meaning(column.name) is False
    if any(is_share(word) and word not in YES_OR_NO for word in words):
        if odd := next((word for word in values.counts() if not is_share(word)), None):
            raise AggrexpError(
                f"Column {quoted(column.name)} holds shares of votes, but row "
                f"{values.first_row(odd)} has {quoted(values.spelling[odd])}. Make it a number "
                "from 0 to 1, leave it out with --ignore, or use --positive, such as '>=0.5'."
            )
        ours, theirs = ("<", ">=") if marks_calm else (">=", "<")
        assumed = AssumedSides(f"'{ours}0.5'", f"'{theirs}0.5'", _grounds(column.name))
        return _compared(column, values, ours, "0.5", "shares of votes", assumed)

    if column.may_count_votes and not marks_calm and _are_counts(words):
        assumed = AssumedSides("'>=1'", "'<1'", _grounds(column.name))
        return _compared(column, values, ">=", "1", "counts of votes", assumed)

    if words <= set(YES_OR_NO):
        chosen = {word for word in words if YES_OR_NO[word] != marks_calm}
        grounds = _grounds(column.name)
    else:
        sides = [meaning(word) for word in words]
        if None in sides or len(set(sides)) < len(sides):
            raise _unsettled(column, values, "it is not evident which are aggressive")
        chosen, grounds = {word for word in words if meaning(word)}, "stated"
    assumed = AssumedSides(",".join(sorted(chosen)), ",".join(sorted(words - chosen)), grounds)
    return _by_values(column, values, chosen, assumed)


def _by_values(
    column: LabelColumn, values: LabelValues, chosen: set[str], assumed: AssumedSides | None = None
) -> Reading:
    words = set(values.counts())
    positive = ", ".join(sorted(chosen))
    if words | chosen <= set(YES_OR_NO):
        is_yes = YES_OR_NO[min(chosen)] if chosen else not YES_OR_NO[min(words)]
        positive = "1/yes/true" if is_yes else "0/no/false"
    calm = set().union(*(found for found in values.words.values() if not found & chosen))
    note = (
        f"Labels are in column {column.shown}: aggressive is {values.for_notes(words & chosen)}; "
        f"calm is {values.for_notes(calm)}."
    )
    return Reading(values.having(chosen), positive, note, assumed, (*values.safe_to_store(calm),))


def _compared(
    column: LabelColumn,
    values: LabelValues,
    sign: str,
    bound: str,
    holds: str = "numbers",
    assumed: AssumedSides | None = None,
) -> Reading:
    words = values.counts()
    if odd := next((word for word in words if not is_number(word)), None):
        raise AggrexpError(
            f"--positive compares numbers, but row {values.first_row(odd)} of column "
            f"{quoted(column.name)} has {quoted(values.spelling[odd])}. "
            "Mend it, or leave it out with --ignore."
        )
    compare, wording = _COMPARISONS[sign]
    chosen = {word for word in words if compare(float(word), float(keyword(bound)))}
    positive = wording.format(keyword(bound))
    note = f"Column {column.shown} holds {holds}: aggressive is {positive}."
    return Reading(values.having(chosen), positive, note, assumed)


def _grounds(name: str) -> Grounds:
    if name_meaning(name) is not None:
        return "stated"
    return "custom" if _USUAL_NAME_WORDS.intersection(name_words(name)) else "none"


def _are_counts(words: set[str]) -> bool:
    return all(word.isdecimal() and int(word) <= _MOST_VOTES for word in words) and (
        "0" in words and not words <= {"0", "1"}
    )


def _refuse_codes_for_missing(column: LabelColumn, values: LabelValues, chosen: set[str]) -> None:
    """A lone -1 beside 0 and 1 most often marks rows that nobody labelled."""
    words = set(values.counts())
    calm = words - chosen
    for code in calm.intersection(_CODES_FOR_MISSING):
        if len(calm) > 1 and all(word.isdecimal() and len(word) == 1 for word in words - {code}):
            raise AggrexpError(
                f"Column {quoted(column.name)} holds {values.with_counts()}, and {code} often "
                f"means that a row has no label. Leave such rows out with --ignore {code}. If they "
                "are calm, give --positive as a comparison, such as --positive '>=1'."
            )


def _unsettled(column: LabelColumn, values: LabelValues, fault: str) -> AggrexpError:
    is_scale = all(map(is_number, values.counts()))
    comparison = " or a comparison such as --positive '>=2' or '<0'" if is_scale else ""
    return AggrexpError(
        f"Column {quoted(column.name)} holds {values.with_counts()}, and {fault}. Name the "
        f"aggressive values with --positive VALUE[,VALUE]{comparison}, those that mean no label "
        "with --ignore, or another column with --label."
    )
