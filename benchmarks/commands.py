"""Time and memory of every command through each of its interfaces, beside the released version."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence

import pandas as pd
import requests

import aggrexp
from benchmarks.common import corpus, gigabytes, path, positive, python, show, timed
from benchmarks.projects import INTERFACES, NOW, RELEASED, Project, new_project, project
from benchmarks.server import MLFLOWS, OURS, Server, running

SMALL, LARGE = "fox", "davidson"
REQUEST = 100
"""Comments in each request to a server."""
MOST_SERVED = 2000
COMMENT_LENGTHS = range(20, 200)
"""In characters, for the comments that are scored alone."""

Costs = Iterator[tuple[str, Mapping[str, float]]]


def main() -> None:
    for name in (SMALL, "formspring", LARGE):
        compare(name, cold_select, first_train, one_comment, whole_file)
    compare(SMALL, cold_steps, warm_steps, with_model, servers, new_commands)
    compare(LARGE, warm_steps, with_model, servers, new_commands)


def compare(name: str, *parts: Callable[[Project], Costs]) -> None:
    """Each part by both versions in turn, so that they meet the machine in the same state."""
    print(f"{name}: {len(corpus(name)):,} comments", flush=True)
    for part in parts:
        now, released = (costs(project(version, name), part) for version in (NOW, RELEASED))
        table = now.join(released.add_suffix(f", {RELEASED}"))
        table["times as fast"] = released["seconds"] / now["seconds"]
        show(table.reset_index())


def costs(work: Project, *parts: Callable[[Project], Costs]) -> pd.DataFrame:
    found = {step: cost for part in parts for step, cost in part(work)}
    return pd.DataFrame(found.values(), pd.Index(found, name="step"), ["seconds", "GB"], float)


def cold_select(work: Project) -> Costs:
    result = work.selection.json
    print(f"{work.version}: {result['best']['name']}, held-out F1 {result['test']['f1']:.3f}")
    yield "select, cold, command", work.selection.cost


def first_train(work: Project) -> Costs:
    yield "train, after select, command", work.training.cost


def one_comment(work: Project) -> Costs:
    for kind, comment in _comment_of_each_kind(work.corpus).items():
        command = work.run("aggrexp", "predict", f"--model={work.model}", "--", comment)
        yield f"predict one, {kind}, command", command.cost
        call = python(f"aggrexp.load_model({work.model!r}).predict([{comment!r}])")
        yield f"predict one, {kind}, Python", work.run(*call).cost


def whole_file(work: Project) -> Costs:
    flags = f"--model={work.model}", f"--file={_comments_file(work)}", "--out=scored.csv"
    yield "predict --file", work.run("aggrexp", "predict", *flags).cost


def cold_steps(work: Project) -> Costs:
    for step, interfaces in (("featurize", INTERFACES), ("select", INTERFACES[1:])):
        for interface in interfaces:
            fresh = new_project(work.version, work.corpus)
            yield f"{step}, cold, {interface}", fresh.step(step, interface).cost


def warm_steps(work: Project, interfaces: Sequence[str] = INTERFACES) -> Costs:
    """Each `train` here has a champion to be compared with."""
    assert work.training
    for step in ("featurize", "select", "train"):
        for interface in interfaces:
            yield f"{step}, again, {interface}", work.step(step, interface).cost


def with_model(work: Project) -> Costs:
    file, label, model = str(path(work.corpus)), positive(work.corpus), work.model
    lines = {
        "--help": ["aggrexp", "--help"],
        "report": ["aggrexp", "report", "--run", work.selection.json["run_id"]],
        "evaluate, command": ["aggrexp", "evaluate", file, f"--positive={label}", "--model", model],
        "evaluate, Python": python(
            f"aggrexp.evaluate({file!r}, positive={label or None!r}, model={model!r})"
        ),
    }
    for step, line in lines.items():
        yield step, work.run(*line).cost


def servers(work: Project) -> Costs:
    texts = corpus(work.corpus).texts[::4][:MOST_SERVED]
    yield from _serving(work, "mlflow models serve", MLFLOWS, texts)
    if work.version == NOW:
        yield from _serving(work, "aggrexp serve", OURS, texts)


def new_commands(work: Project) -> Costs:
    """The released version has none of these."""
    if work.version != NOW:
        return
    file, label, pool = str(path(work.corpus)), positive(work.corpus), _comments_file(work)
    model, name = work.model, work.training.json["model"]["name"]
    # A given base rate lets a weak model have a policy too.
    policy = ["policy", "--hide-precision=0.8", "--review-recall=0.8", "--base-rate=0.1"]
    policy_call = f"policy(0.8, 0.8, base_rate=0.1, model={model!r}"
    review = ["review", file, f"--positive={label}"]
    review_call = f"review({file!r}, positive={label or None!r}"
    commands_and_calls = {
        "models": (["models"], "list_models()"),
        "promote": (["promote", name, "1"], f"promote({name!r}, 1)"),
        "prune": (["prune"], "prune()"),
        "policy": ([*policy, "--model", model], f"{policy_call})"),
        "policy --traffic": (
            [*policy, "--model", model, "--traffic", pool],
            f"{policy_call}, traffic={pool!r})",
        ),
        "review": ([*review, "--out=labels.csv"], f"{review_call})"),
        "review --pool": (
            [*review, "--pool", _pool_file(work), "--out=pool-labels.csv"],
            f"{review_call}, pool={_pool_file(work)!r})",
        ),
    }
    for step, (command, call) in commands_and_calls.items():
        yield f"{step}, command", work.run("aggrexp", *command).cost
        yield f"{step}, Python", work.run(*python(f"aggrexp.{call}")).cost


def _comment_of_each_kind(name: str) -> dict[str, str]:
    """One that this version's screen settles, and one that goes on to the encoders."""
    texts = [text for text in corpus(name).texts[:500] if len(text) in COMMENT_LENGTHS][:50]
    work = project(NOW, name)
    uri = work.model
    with work.entered():
        model = aggrexp.load_model(uri)
        scored = model.scored(model.checked(texts))
    by_kind = dict(zip(scored.worst(scored.examined), texts, strict=True))
    return {"examined" if examined else "screened": text for examined, text in by_kind.items()}


def _comments_file(work: Project) -> str:
    """The corpus's comments alone, each once, as both versions can read them."""
    file = work.folder / "comments.csv"
    pd.DataFrame({"text": corpus(work.corpus).texts}).to_csv(file, index=False)
    return str(file)


def _pool_file(work: Project) -> str:
    """As many comments as the corpus has, of which few are copies of its own."""
    texts = [" ".join(reversed(text.split())) for text in corpus(work.corpus).texts]
    pd.DataFrame({"text": texts}).to_csv(work.folder / "pool.csv", index=False)
    return str(work.folder / "pool.csv")


def _serving(work: Project, name: str, server: Server, texts: list[str]) -> Costs:
    def post(comments: list[str]) -> None:
        url = f"http://127.0.0.1:{port}{server.path}"
        requests.post(url, json={server.field: comments}, timeout=300).raise_for_status()

    model, started = work.model, time.perf_counter()
    with work.entered(), running(server, model) as (port, process):
        post(texts[:1])
        first = {"seconds": time.perf_counter() - started, "GB": gigabytes(process)}
        seconds = peak = 0.0
        for start in range(0, len(texts), REQUEST):
            seconds += timed(post, texts[start : start + REQUEST])[0]
            peak = max(peak, gigabytes(process))
    yield f"{name}, start to first answer", first
    yield f"{name}, a quarter of the corpus, to {MOST_SERVED:,}", {"seconds": seconds, "GB": peak}
