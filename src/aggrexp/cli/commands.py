"""The commands that read a corpus: each calls its step and prints the result."""

import json
import os
import shlex
import shutil
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

import aggrexp
from aggrexp.config import load_settings, parse_overrides
from aggrexp.progress import log
from aggrexp.steps.predict import model_title
from aggrexp.tracking.lookup import CHAMPION
from aggrexp.tracking.store import shell_prefix

if TYPE_CHECKING:
    from aggrexp.steps.select import Selection
    from aggrexp.steps.train import Trained

_LEADERS = ["name", "study", "f1", "f1_std", "n_features", "feature_density", "runtime_s"]


def featurize(arguments: Namespace) -> None:
    out = arguments.out or None
    result = aggrexp.featurize(arguments.corpus or None, out=out, **corpus_options(arguments))
    if arguments.json:
        return print_json(result, without="features")
    _print_table(result.densities, "{:.4f}")
    print(f"Features of {result.corpus['rows']:,} rows are ready ({result.runtime_s:.0f} s).")
    print(f"Wrote {Path(out).resolve()}." if out else "To write them as a table, add --out FILE.")


def select(arguments: Namespace) -> None:
    installed = bool(shutil.which("aggrexp")) or "MLFLOW_RUN_ID" not in os.environ
    result = aggrexp.select(arguments.corpus or None, **corpus_options(arguments))
    if arguments.json:
        return print_json(result, without="leaderboard")
    for selection in _each_task(result):
        _print_selection(selection, installed)


def _print_selection(result: Selection, installed: bool) -> None:
    classifiers = result.classifiers
    _print_table(classifiers[[name for name in classifiers if "macro" not in name]])
    board = result.leaderboard
    shown = board.groupby("study").cumcount() < 3
    _print_table(
        board[shown | (board["name"] == result.best["name"])][_LEADERS].astype({"n_features": int})
    )
    print(*result.summary, f"Finished in {result.runtime_s:.0f} s.\n", sep="\n")
    run_id = result.best["run_id"]
    if installed:
        print(f"Compare the runs:  aggrexp ui   then open {result.link}")
        print(f"Register it:       aggrexp train --run {run_id}")
    else:
        print(f"Compare the runs:  {shell_prefix()}mlflow ui   then open {result.link}")
        print(f"Register it:       {shell_prefix()}mlflow run . -e train -P run={run_id}")


def train(arguments: Namespace) -> None:
    result = aggrexp.train(
        arguments.corpus or None,
        run=arguments.run or None,
        name=arguments.name or None,
        promote=arguments.promote,
        **corpus_options(arguments),
    )
    if arguments.json:
        return print_json(result, without="reads_text")
    for trained in _each_task(result):
        _print_trained(trained, is_alone=trained is result)


def _print_trained(result: Trained, is_alone: bool) -> None:
    """A champion is now the default model, unless another label's follows it."""
    model = result.model
    print(f"Registered “{result.best['name']}” as {model['name']}, version {model['version']}.")
    print(f"Held out: {_scores(result.test)}")
    built_in, own = result.checks["built_in"], result.checks["own"]
    print(built_in["summary"], *built_in["failures"], sep="\n  ")
    if own:
        print(own["summary"], *own["examples"], sep="\n  ")
    print(f"It is the {model['alias']}. {result.promotion}\n")
    uri = shlex.quote(f"models:/{model['name']}@{model['alias']}")
    which = "" if is_alone and model["alias"] == CHAMPION else f"--model {uri} "
    example = '"Nobody asked you."' if result.reads_text else "--file FEATURE_TABLE"
    print(f"Try it:    aggrexp predict {which}{example}")
    if result.reads_text:
        print(f"Serve it:  aggrexp serve {which}".rstrip())
    else:
        server = f"mlflow models serve -m {uri} --env-manager local --port 5001"
        print(f"Serve it:  {shell_prefix()}{server}")


def evaluate(arguments: Namespace) -> None:
    options = corpus_options(arguments)
    config, overrides = options.pop("config"), options.pop("overrides")
    if load_settings(config, overrides).decisive() != load_settings().decisive():
        log.warning("A model carries its own settings, so these have no effect on `evaluate`.")
    result = aggrexp.evaluate(arguments.corpus, model=arguments.model, by=arguments.by, **options)
    if arguments.json:
        return print_json(result)
    if len(result.slices):
        slices = result.slices.assign(f1=result.slices["f1"].where(result.slices["aggressive"] > 0))
        _print_table(slices.filter(regex="^(slice|rows|aggressive|accuracy.*|f1)$"))
    corpus = result.corpus
    print(
        f"{model_title(result.model)} on {corpus['scored']:,} rows of {corpus['name']}, column "
        f"{corpus['label']!r}, leaving out {corpus['trained_on']:,} that it was trained on:"
    )
    print(_scores(result.test))
    print(f"Flagging every comment would give an F1 of {result.test['f1_flag_everything']:.3f}.")


def _each_task(result: Any) -> Iterator[Any]:
    """The result; or with several labels each one's, under a heading."""
    if not hasattr(result, "tasks"):
        yield result
        return
    for task in result.tasks:
        print(f"== {task.corpus['label']} ==")
        yield task
        print()


def corpus_options(arguments: Namespace) -> dict[str, Any]:
    """MLproject passes an empty string for a parameter that was not given."""
    names = ("config", "labels", "text", "label", "positive", "ignore", "group", "encoding")
    options = {name: getattr(arguments, name) or None for name in names}
    return options | {"overrides": parse_overrides(arguments.set)}


def _scores(test: dict[str, float]) -> str:
    names = {"precision": "precision", "recall": "recall", "roc_auc": "ROC AUC"}
    names |= {"accuracy": "accuracy", "calibration_error": "calibration error"}
    others = ", ".join(f"{title} {test[name]:.3f}" for name, title in names.items() if name in test)
    interval = f"95% interval {test['f1_low']:.3f} to {test['f1_high']:.3f}"
    return f"F1 {test['f1']:.3f} ({interval}), {others}."


def _print_table(table: pd.DataFrame, number: str = "{:.3f}") -> None:
    if len(table):
        print(table.to_string(index=False, float_format=number.format, na_rep="-"), end="\n\n")


def print_json(result: Any, without: str = "") -> None:
    def plain(value: Any) -> Any:
        if isinstance(value, pd.DataFrame):
            return json.loads(value.to_json(orient="records"))
        return {f.name: getattr(value, f.name) for f in fields(value) if f.name != without}

    print(json.dumps(result, default=plain))
