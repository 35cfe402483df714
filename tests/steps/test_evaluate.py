"""How `evaluate` reads another file for a model."""

from support import comments

from aggrexp.corpus.task import DetectionTask
from aggrexp.steps.evaluate import _read_for

TALK = comments(40)


def test_it_reads_the_models_column_of_comments_where_there_is_one():
    task = DetectionTask("talk", "label", "1", {"text": "english"})
    both = TALK.assign(english=TALK["text"], text=TALK["text"].str.upper())
    assert _read_for(task, both, {}).texts == list(both["english"])
    assert _read_for(task, both, {"text": "text"}).texts == list(both["text"])
    assert _read_for(task, TALK, {}).texts == list(TALK["text"])


def test_a_file_of_calm_rows_keeps_the_models_direction():
    task = DetectionTask("talk", "label", "2", {"positive": 2}, calm=["1"])
    assert not _read_for(task, TALK.assign(label=1), {}).labels.any()
