"""What won, why, and how good it is, for someone who is not a researcher."""

from collections.abc import Iterator

from aggrexp.corpus.load import SAMPLE_NOTE
from aggrexp.models.policy import precision_holds_for
from aggrexp.report.findings import Findings
from aggrexp.search.analysis import flag_all_f1
from aggrexp.search.choice import TIE
from aggrexp.search.glossary import composition


def winner_sentences(findings: Findings) -> Iterator[str]:
    winner = findings.winner
    yield (
        f"The winner of {findings.totals['runs']:,} runs is “{winner['name']}”, "
        f"with a cross-validated F1 of {winner['f1']:.3f}."
    )
    yield f"It is {composition(winner)}."
    yield _why_it_won(findings)
    top = findings.leaderboard.iloc[0]
    if top["study"] != "finals" and top["f1"] > winner["f1"] + TIE:
        yield (
            f"“{top['name']}” has {top['f1']:.3f} in a study, but the best of many runs is partly "
            "lucky, and only finalists, with calibrated probabilities, can win."
        )


def score_sentences(findings: Findings) -> Iterator[str]:
    winner, test, corpus = findings.winner, findings.test, findings.corpus
    yield (
        f"On {corpus['held_out']:,} held-out rows its F1 is {test['f1']:.3f} (95% interval "
        f"{test['f1_low']:.3f} to {test['f1_high']:.3f}): it catches {test['recall']:.0%} of the "
        f"aggressive comments (recall), and {test['precision']:.0%} of those that it flags are "
        "aggressive (precision)."
    )
    if promised := findings.promised_precision:
        yield precision_holds_for(promised, corpus["aggressive"] / corpus["rows"])
    counts = findings.curves["confusion"]
    flag_all = flag_all_f1((counts["tp"] + counts["fn"]) / corpus["held_out"])
    verdict = "better" if test["roc_auc_low"] > 0.5 else "no better"
    yield (
        f"It is {verdict} than chance: its ROC AUC is {test['roc_auc']:.3f} against 0.5, and "
        f"flagging every comment would give an F1 of {flag_all:.3f}."
    )
    if (baseline := findings.baseline) and baseline["name"] != winner["name"]:
        yield (
            "The n-gram baseline, a plain model of words and letters, has a cross-validated F1 of "
            f"{baseline['f1']:.3f}, so the winner is {_standing(winner['f1'], baseline['f1'])}."
        )
    if corpus["demonstration"]:
        yield SAMPLE_NOTE


def serving_sentences(findings: Findings) -> Iterator[str]:
    if not (serving := findings.serving):
        return
    floors = " and lets a pretrained detector flag clear abuse" if serving["floors"] else ""
    yield (
        f"As it is served, it also reads a long comment in passages{floors}. That gives an F1 of "
        f"{findings.winner['served_f1']:.3f} out of fold, and is how the held-out rows were scored."
    )
    if serving["cascade"] and round(findings.winner["examined"], 2) < 1:
        yield (
            "To save time, a quick first model settles the clear cases, and "
            f"{findings.winner['examined']:.0%} of the comments go on to the slower models."
        )


def behaviour_sentences(findings: Findings) -> list[str]:
    behaviour = findings.behaviour
    return [behaviour["summary"], *behaviour["failures"]] if behaviour else []


def _why_it_won(findings: Findings) -> str:
    winner, finalists = findings.winner, findings.candidates("finals")
    rivals = finalists[finalists["name"] != winner["name"]]
    if rivals.empty:
        return "It was the only finalist."
    name, f1 = rivals.iloc[0][["name", "f1"]]
    if winner["f1"] > f1:
        return (
            f"It won with the best F1 of the {len(finalists)} finalists; the next, “{name}”, "
            f"has {f1:.3f}."
        )
    if winner.get("favoured"):
        return (
            f"It won because the labels are few: “{name}” has {f1:.3f}, but on so few such a lead "
            "is mostly luck, and what the network knows already is the safer guide."
        )
    if winner["f1"] >= f1 - TIE:
        return (
            f"It won on cost: “{name}” has {f1:.3f}, but a lead of up to {TIE} is noise, and of "
            "the finalists that close none is much cheaper to serve."
        )
    return (
        f"It won under the limits that were set: “{name}” has {f1:.3f}, but is too slow or misses "
        "the precision or recall that was asked for."
    )


def _standing(f1: float, other: float) -> str:
    """From the scores as they are printed, so that the reader's subtraction comes out."""
    lead = round(f1, 3) - round(other, 3)
    if lead == 0:
        return "level with it"
    return f"{abs(lead):.3f} {'ahead' if lead > 0 else 'behind'}"
