import json

import pandas as pd
import pytest
from remarks import ALL, RUDE, TEXTS, content, json_lines, sides, table

from aggrexp.errors import AggrexpError

NAMES = sides("Toxic", "OK")
PAIRS = list(zip(TEXTS, NAMES, strict=True))


def annotation(choice, question="tone", **fields):
    result = {"from_name": question, "type": "choices", "value": {"choices": [choice]}}
    remark = {"from_name": "why", "type": "textarea", "value": {"text": ["just my view"]}}
    return {"completed_by": 1, "result": [result, remark], **fields}


def task(text, *annotations):
    guess = [annotation("Toxic")]
    data = {"review": text, "label": 0}
    return {
        "id": 1,
        "data": data,
        "annotations": annotations,
        "predictions": guess,
        "drafts": guess,
    }


def test_label_studio_json_counts_only_submitted_annotations(read):
    unusable = [
        annotation("Toxic", was_cancelled=True),
        annotation("Toxic", last_action="rejected"),
        annotation("Toxic", reviews=[{"accepted": False}]),
        {"result": []},
    ]
    tasks = [task(text, annotation(name), *unusable) for text, name in PAIRS]
    tasks += [task("nobody saw this"), task("all passed it over", *unusable)]
    for flags in ({}, {"text": "data.review", "label": "tone"}, {"text": "review"}):
        corpus = read(json.dumps(tasks), "project.json", **flags)
        assert (content(corpus), corpus.dropped, corpus.label) == (ALL, 2, "tone")


def test_label_studio_json_takes_the_majority_or_the_ground_truth(read):
    ok, toxic = annotation("OK"), annotation("Toxic")
    tasks = [task("a b", toxic, ok, ok), task("c d", ok, ok, toxic | {"ground_truth": True})]
    corpus = read(json.dumps(tasks), "project.json")
    assert corpus.labels.tolist() == [False, True]
    assert "agreement" in corpus.notes[-2]


def test_label_studio_json_with_two_questions_or_none(read):
    tasks = [task(text, annotation(name), annotation("Food", "topic")) for text, name in PAIRS]
    with pytest.raises(AggrexpError, match=r"'tone', 'topic'.*--label"):
        read(json.dumps(tasks), "project.json")
    assert content(read(json.dumps(tasks), "project.json", label="tone")) == ALL
    with pytest.raises(AggrexpError, match="no submitted choice"):
        read(json.dumps([task("a b")]), "project.json")


@pytest.mark.parametrize("name", ["project.csv", "project.json"])
def test_label_studio_tables_with_some_tasks_labelled_thrice(read, name):
    first = table(tone=NAMES, annotator=1, id=range(40))
    rows = pd.concat([first.assign(tone=["OK", *NAMES[1:]]), first[:1].assign(annotator=2)])
    rows = pd.concat([rows, first[:1].assign(annotator=3), first[1:2].assign(tone=None)])
    rows = rows.assign(annotation_id=range(len(rows)), lead_time=0.5)
    saved = rows.to_csv(index=False) if name.endswith("csv") else rows.to_json(orient="records")
    assert content(read(saved, name)) == ALL


def prodigy(read, tasks, **flags):
    passed_over = {**tasks[0], "text": "no idea", "answer": "ignore"}
    return read(json_lines([*tasks, passed_over]), "db.jsonl", **flags)


@pytest.mark.parametrize(
    "shown",
    [["TOXIC"] * 40, ["OK"] * 40, ["TOXIC", "TOXIC", "NOT_TOXIC", "NOT_TOXIC"] * 10],
    ids=["aggressive", "calm", "both"],
)
def test_prodigy_answers_accept_or_reject_a_label(read, shown):
    tasks = [
        {
            "text": text,
            "label": label,
            "answer": "accept" if rude == (label == "TOXIC") else "reject",
        }
        for text, rude, label in zip(TEXTS, RUDE, shown, strict=True)
    ]
    corpus = prodigy(read, tasks)
    assert (content(corpus), corpus.dropped) == (ALL, 1)


def test_prodigy_kinds_get_a_column_each(read):
    tasks = [
        {"text": text, "label": label, "answer": "accept" if at % 4 == turn else "reject"}
        for label, turn in (("INSULT", 0), ("THREAT", 2))
        for at, text in enumerate(TEXTS)
    ]
    with pytest.raises(AggrexpError, match=r"--label INSULT\+THREAT"):
        prodigy(read, tasks)
    assert content(prodigy(read, tasks, label="insult+threat")) == ALL


@pytest.mark.parametrize(("calm", "options"), [(["OK"], ["TOXIC", "OK"]), ([], ["TOXIC"])])
def test_prodigy_choices(read, calm, options):
    shown = {"options": [{"id": name, "text": name} for name in options], "answer": "accept"}
    tasks = [
        {"text": text, "accept": chosen, **shown}
        for text, chosen in zip(TEXTS, sides(["TOXIC"], calm), strict=True)
    ]
    tasks.append({**tasks[0], "text": "a broken item", "answer": "reject"})
    if calm:
        tasks.append({**tasks[0], "text": "nothing ticked", "accept": []})
    assert content(prodigy(read, tasks)) == ALL


def test_prodigy_options_that_are_numbered_go_by_their_text(read):
    shown = {"options": [{"id": 0, "text": "Toxic"}, {"id": 1, "text": "OK"}], "answer": "accept"}
    tasks = [
        {"text": text, "accept": chosen, **shown}
        for text, chosen in zip(TEXTS, sides([0], [1]), strict=True)
    ]
    assert content(prodigy(read, tasks)) == ALL


def test_prodigy_answers_are_never_passed_over_in_silence(read):
    edited = table(Label=["TOXIC", "toxic "] * 20, Answer=sides("Accept", "reject"))
    assert content(read(edited.to_csv(index=False))) == ALL
    edited.loc[2, "Answer"] = "acept"
    with pytest.raises(AggrexpError, match="Row 3 of this Prodigy export"):
        read(edited)
    assert content(read(table(label=sides(1, 0), answer=sides("reject", "accept")))) == ALL


def test_prodigy_sessions_are_votes(read):
    tasks = [
        {"text": "a b", "label": "TOXIC", "answer": answer, "_session_id": f"set-{at}"}
        for at, answer in enumerate(["accept", "reject", "reject"])
    ]
    assert prodigy(read, tasks).labels.tolist() == [False]


@pytest.mark.parametrize("positive", [None, "toxic"])
def test_doccano_leaves_unlabelled_items_out(read, positive):
    items = [{"text": text, "label": [name], "Comments": []} for text, name in PAIRS]
    items.append({"text": "not seen yet", "label": [], "Comments": [{"comment": "ask Ann"}]})
    corpus = read(json_lines(items), "all.jsonl", positive=positive)
    assert (content(corpus), corpus.dropped) == (ALL, 1)


@pytest.mark.parametrize(
    "line",
    [
        "__label__{1} {0}",
        "{0}\t__label__{1}",
        "__label__{1} , {0}",
        "__label__en __label__{1} {0}",
        "__label__{1} {0} __comment__surely {1} __comment__ask Ann",
    ],
)
def test_fasttext(read, line):
    lines = ['"not labelled, yet', "", *(line.format(*pair) for pair in PAIRS)]
    corpus = read("\r\n".join(lines), "forum.train", positive="toxic")
    assert (content(corpus), corpus.dropped) == (ALL, 1)


def test_a_table_that_mentions_fasttext_is_a_table(read):
    assert read("text,label\nuse __label__x here,0\n").texts == ["use __label__x here"]
