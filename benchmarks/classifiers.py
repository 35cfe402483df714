"""Each of the paper's 12 classifiers on Formspring's plain tokens, letter case kept."""

from aggrexp.config import load_settings
from aggrexp.search.analysis import leaderboard
from benchmarks.common import show
from benchmarks.guided import study


def main() -> None:
    twelve = load_settings("density-paper").preprocessings.classifiers
    events, _ = study("formspring", names="TOK", search="all", classifiers=twelve, lowercase=False)
    show(leaderboard(events)[["classifier", "f1", "f1_macro", "runtime_s"]])
