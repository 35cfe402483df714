"""`predict`: verdicts for a person, a table, or JSON, streamed as they are scored."""

import json
from argparse import Namespace
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pandas as pd

from aggrexp.corpus.outputs import is_predictions
from aggrexp.errors import AggrexpError
from aggrexp.models.other_languages import LanguageCount
from aggrexp.progress import log
from aggrexp.steps.predict import (
    LoadedModel,
    beside,
    column_prefixes,
    find_model,
    model_title,
    score_file,
    scored,
)
from aggrexp.tables.write import check_writable, write_table


def predict(arguments: Namespace) -> None:
    if bool(arguments.comments) == bool(arguments.file):
        raise AggrexpError(
            'Give either comments, as in aggrexp predict "Some text", or --file FILE.'
        )
    out = Path(arguments.out) if arguments.out else None
    check_writable(out, [arguments.file], is_predictions)
    models = [find_model(uri, in_place=True) for uri in arguments.model or [None]]
    prefixes, explain = column_prefixes(models), arguments.explain
    for model in models:
        log.info("Scoring with %s.", model_title(model.facts))
    languages = LanguageCount()
    chunks: Iterable[tuple[pd.DataFrame, pd.DataFrame]]
    if arguments.file:
        chunks = score_file(
            models, arguments.file, arguments.text, arguments.encoding, explain, languages
        )
    else:
        texts = pd.DataFrame({"text": arguments.comments}, dtype=object)
        with ThreadPoolExecutor(1) as beside_scoring:  # Loading its detector takes half a second.
            counted = beside_scoring.submit(languages.add, arguments.comments)
            chunks = [(texts, scored(models, arguments.comments, explain))]
            counted.result()
    if arguments.json:
        chunks = _echoed_as_json(chunks, models, languages)
    tables = (beside(table, _readable(scores)) for table, scores in chunks)
    if out:
        rows = write_table(tables, out)
        if not arguments.json:
            print(f"Wrote {rows:,} rows to {out.resolve()}.")
    elif arguments.file and not arguments.json:
        write_table(tables, None)
    else:
        for table in tables:
            if not arguments.json:
                _print_verdicts(table, prefixes)
    for model in models:
        name = "the model" if len(models) == 1 else model.name
        if warning := languages.warning(model.detector, name):
            log.warning("%s", warning)


def _echoed_as_json(
    chunks: Iterable[tuple[pd.DataFrame, pd.DataFrame]],
    models: list[LoadedModel],
    languages: LanguageCount,
) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """Print the one object piece by piece, so that a file of any length streams."""
    facts = [model.facts for model in models]
    used = f'"models": {json.dumps(facts)}'
    if len(models) == 1:
        used = f'"model": {json.dumps(facts[0])}'
    chunks = iter(chunks)
    first = list(islice(chunks, 1))  # Before any output, so that a refused file prints nothing.
    print("{" + used + ', "predictions": [', end="")
    separator = ""
    for table, scores in chain(first, chunks):
        for record in scores.to_dict("records"):
            print(separator + json.dumps(record), end="")
            separator = ", "
        yield table, scores
    others = [languages.other_than(model.detector) for model in models]
    counted = json.dumps(others[0] if len(models) == 1 else others)
    print('], "other_languages": ' + counted + "}")


def _readable(scores: pd.DataFrame) -> pd.DataFrame:
    def sentence(reasons: dict[str, Any]) -> str:
        words = (f"“{word['word']}” {word['effect']:+.2f}" for word in reasons["words"])
        features = (
            f"{f['feature']}={f['value']:.3g} {f['effect']:+.2f}" for f in reasons["features"]
        )
        listed = ", ".join([*words, *features])
        passage = " ".join((reasons["passage"] or "").split())
        return f"in “{passage}”: {listed}" if passage else listed

    explained = [name for name in scores if name.endswith("explanation")]
    return scores.assign(**{name: scores[name].map(sentence) for name in explained})


def _print_verdicts(table: pd.DataFrame, prefixes: list[str]) -> None:
    """A line for each comment and model. With several models, it starts with the model's name."""
    width = max(map(len, prefixes))
    for row in table.to_dict("records"):
        for prefix in prefixes:
            model = f"{prefix.removesuffix('_'):<{width}} " if prefix else ""
            verdict = "aggressive" if row[f"{prefix}aggressive"] else "calm"
            start = f"{model}{verdict:<10}  {row[f'{prefix}probability']:.3f}  "
            if f"{prefix}action" in row:
                start += f"{row[f'{prefix}action']:<7}  "
            print(start + " ".join(row["text"].split())[:100])
            if f"{prefix}explanation" in row:
                reasons = row[f"{prefix}explanation"] or "nothing in it moves the score"
                print(" " * len(start) + reasons)
