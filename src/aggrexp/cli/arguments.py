"""The commands and their flags. Nothing heavy is imported, so `--help` is instant."""

import re
import sys
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError
from collections.abc import Iterable
from typing import Any, NoReturn

from aggrexp import __version__
from aggrexp.errors import AggrexpError

_CORPUS = "a file or folder of labelled comments, `sample` or `wiki`"
_DEFAULT_MODEL = "default: the champion promoted last"


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise AggrexpError(f"{message}. See `{self.prog} --help`.")

    def parse_args(self, args: Iterable[str] | None = None, namespace: Any = None) -> Any:
        """argparse takes a value such as `-1,-2` for a flag, unless `=` joins it to its own."""
        words: list[str] = []
        for word in sys.argv[1:] if args is None else args:
            if words and words[-1] in ("--positive", "--ignore") and re.match("-(?!-)", word):
                words[-1] += f"={word}"
            else:
                words.append(word)
        return super().parse_args(words, namespace)


def build_parser() -> ArgumentParser:
    parser = _Parser(
        prog="aggrexp",
        description="Find out what detects aggression in your comments, and ship the model.",
    )
    parser.add_argument("--version", action="version", version=f"aggrexp {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, job: str, has_result: bool = True) -> ArgumentParser:
        added = commands.add_parser(name, help=job, description=job)
        if has_result:
            added.add_argument("--json", action="store_true", help="print one JSON object")
        return added

    featurize = command("featurize", "compute the 68 features and the feature densities")
    _corpus_flags(featurize, f"{_CORPUS} (default: sample)")
    featurize.add_argument("--out", metavar="FILE", help="write a feature table (.csv, .parquet)")

    select = command("select", "run the studies and pick a winner")
    _corpus_flags(select, f"{_CORPUS} (default: sample)")

    train = command("train", "fit and register the winner, or any run")
    _corpus_flags(train, f"{_CORPUS} (default: that of --run or of the latest select, else sample)")
    train.add_argument("--run", metavar="RUN_ID", help="a candidate's run, or a select's")
    train.add_argument(
        "--name",
        help="the registered model's name (default: that of this task, else aggrexp-<corpus>)",
    )
    train.add_argument("--promote", action="store_true", help="be champion whatever it scores")
    # MLproject can pass a value, but cannot leave a flag out.
    train.add_argument("--as-champion", dest="promote", type=_yes_or_no, help=SUPPRESS)

    command("models", "list each registered model's task, versions, aliases and scores")

    promote = command("promote", "make a version the champion, or roll back to it")
    promote.add_argument("name", metavar="NAME", help="the model, as `aggrexp models` lists it")
    promote.add_argument("version", metavar="VERSION", help="its number, or `challenger`")

    predict = command("predict", "score comments")
    predict.add_argument("comments", nargs="*", metavar="TEXT")
    predict.add_argument("--file", help="a table of comments, or a .txt with one a line")
    predict.add_argument("--out", metavar="FILE", help="write the scores here, as a table")
    predict.add_argument("--explain", action="store_true", help="show what moved each score")
    predict.add_argument(
        "--model", action="append", metavar="URI", help=f"{_DEFAULT_MODEL}; repeat for several"
    )
    _text_flags(predict)

    evaluate = command("evaluate", "score a model on another labelled corpus")
    _corpus_flags(evaluate, _CORPUS, required=True)
    evaluate.add_argument("--by", metavar="COLUMN", help="also score each value of this column")
    evaluate.add_argument("--model", metavar="URI", help=_DEFAULT_MODEL)

    report = command("report", "write the HTML report of a select")
    report.add_argument(
        "--run", action="append", metavar="RUN_ID", help="default: the latest; repeat to compare"
    )
    report.add_argument("--out", metavar="FILE", default="report.html", help="default: report.html")

    review = command("review", "write a sheet of labels to check and comments to label")
    _corpus_flags(review, "the labelled comments; leave it out if there are none yet")
    review.add_argument("--pool", metavar="FILE", help="unlabelled comments to pick from")
    review.add_argument("--rows", type=int, default=100, metavar="N", help="default: 100")
    review.add_argument(
        "--out", metavar="FILE", required=True, help=".xlsx, .csv, or .json for Label Studio"
    )

    policy = command("policy", "find the thresholds for hiding, reviewing and publishing")
    policy.add_argument(
        "--hide-precision",
        type=float,
        required=True,
        metavar="P",
        help="the share of hidden comments that must be aggressive, such as 0.95",
    )
    policy.add_argument(
        "--review-recall",
        type=float,
        required=True,
        metavar="R",
        help="the share of aggressive comments that must be hidden or reviewed, such as 0.9",
    )
    policy.add_argument(
        "--base-rate", type=float, metavar="B", help="the share of your traffic that is aggressive"
    )
    policy.add_argument("--per-day", type=int, metavar="N", help="comments a day")
    policy.add_argument("--traffic", metavar="FILE", help="unlabelled comments, as they arrive")
    policy.add_argument("--model", metavar="URI", help=_DEFAULT_MODEL)
    policy.add_argument("--register", action="store_true", help="register a version that acts so")
    policy.add_argument("--out", metavar="FILE", help="the plot (default: policy.png)")
    _text_flags(policy)

    serve = command(
        "serve", "score comments over HTTP, also for Perspective's clients", has_result=False
    )
    serve.add_argument(
        "--model",
        action="append",
        metavar="[ATTRIBUTE=]URI",
        help=f"{_DEFAULT_MODEL}, or else `pretrained`; repeat for several attributes",
    )
    serve.add_argument("--host", default="127.0.0.1", help="any but loopback needs an API key")
    serve.add_argument("--port", type=int, default=8000, help="default: 8000")

    ui = command("ui", "start the MLflow UI and print the link to the latest comparison")
    ui.add_argument("--port", type=int, help="default: 5000, or a free one")

    prune = command("prune", "list or delete old searches and unused cache entries")
    prune.add_argument(
        "--keep",
        type=int,
        default=1,
        metavar="N",
        help="searches to keep for each task (default: 1)",
    )
    prune.add_argument(
        "--yes", action="store_true", help="delete them; without this, only list them"
    )
    return parser


def _yes_or_no(value: str) -> bool:
    if value.lower() not in ("true", "yes", "1", "false", "no", "0", ""):
        raise ArgumentTypeError(f"promote takes true or false, not {value!r}")
    return value.lower() in ("true", "yes", "1")


def _text_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--text", metavar="COLUMN", help="the comments' column: name or position")
    parser.add_argument("--encoding", help="the file's encoding (default: UTF-8)")


def _corpus_flags(parser: ArgumentParser, about: str, required: bool = False) -> None:
    parser.add_argument("corpus", nargs=None if required else "?", metavar="CORPUS", help=about)
    _text_flags(parser)
    parser.add_argument(
        "--label",
        metavar="COLUMN",
        help="the labels' column: name or position; a+b joins two, and a,b gives a model for each",
    )
    parser.add_argument("--positive", metavar="VALUE[,VALUE]", help="labels that mean aggressive")
    parser.add_argument("--ignore", metavar="VALUE[,VALUE]", help="labels that mean: not labelled")
    parser.add_argument(
        "--labels", action="append", metavar="FILE", help="a filled review sheet; repeatable"
    )
    parser.add_argument("--group", metavar="COLUMN", help="keep rows that share this on one side")
    parser.add_argument(
        "--config",
        metavar="NAME|FILE",
        help="default, quick, thesis, density-paper, best, or a YAML file of overrides",
    )
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="one setting; repeatable"
    )
