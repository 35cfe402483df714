"""What Label Studio exports."""

import pandas as pd

from aggrexp.corpus.columns import named
from aggrexp.corpus.exports.export import Export
from aggrexp.corpus.values import is_answer_field
from aggrexp.corpus.votes import Ballots
from aggrexp.errors import AggrexpError
from aggrexp.tables.cells import YES_OR_NO, as_text, keyword
from aggrexp.tables.nested import Record, holds_records, records_in


def label_studio_json(table: pd.DataFrame) -> Export | None:
    """A task has its fields in `data`, and each annotation a result for each question."""
    found = named(table, ["annotations", "completions"])
    if not found or "data" not in table.columns or not holds_records(table["data"]):
        return None
    annotations = [records_in(cell) for cell in table[found[0]]]
    if any(annotations) and not any("result" in one for task in annotations for one in task):
        return None
    tasks = [[_answers(one) for one in _standing(task)] for task in annotations]
    questions = dict.fromkeys(name for task in tasks for answers in task for name in answers)
    if not questions:
        raise AggrexpError(
            "This Label Studio export has no submitted choice or rating. Label some tasks with "
            "a Choices, Taxonomy, Rating or Number tag, and export them again."
        )
    plain = table.drop(columns=[*found, *named(table, ["predictions", "drafts"])])
    for name in questions:
        ballots = [Ballots(answers.get(name) for answers in task) for task in tasks]
        plain[name] = pd.Series(ballots, table.index, object)
    return Export("Label Studio", plain, tuple(questions))


def label_studio_table(table: pd.DataFrame) -> Export | None:
    """CSV, TSV and JSON_MIN have a row for each annotation."""
    if not {"annotation_id", "annotator"} <= set(map(keyword, table.columns)):
        return None
    kept = table
    for name in named(table, ["was_cancelled"]):
        kept = kept[[not YES_OR_NO.get(keyword(cell)) for cell in kept[name]]]
    return Export("Label Studio", kept, skipped=len(table) - len(kept))


def _standing(annotations: list[Record]) -> list[Record]:
    """Without the skipped and the rejected ones. One marked as ground truth overrules the rest."""
    standing = [
        annotation
        for annotation in annotations
        if not (annotation.get("was_cancelled") or annotation.get("skipped"))
        and annotation.get("last_action") not in ("rejected", "skipped")
        and all(
            review.get("accepted", True) for review in records_in(annotation.get("reviews"))[-1:]
        )
    ]
    return [annotation for annotation in standing if annotation.get("ground_truth")] or standing


def _answers(annotation: Record) -> Record:
    """The verdict for each question. Marked passages and free remarks are none."""
    answers = {}
    for result in records_in(annotation.get("result")):
        value = result.get("value")
        if isinstance(value, dict) and "start" not in value:
            for key in filter(is_answer_field, value):
                answers[as_text(result.get("from_name")) or "label"] = value[key]
    return answers
