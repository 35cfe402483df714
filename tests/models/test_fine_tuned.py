import importlib.util
import os
import pickle
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from support import NGRAMS_ONLY, children, command, comments, working_in
from tiny_encoder import FIRING, write_tiny_encoder

import aggrexp
from aggrexp.blocks.kinds import FineTunedBlock
from aggrexp.cache import ByteStore, digest, unused_entries
from aggrexp.encoders.checkpoint import Checkpoint
from aggrexp.encoders.fetching import fetch_encoder
from aggrexp.encoders.frozen import lower_states
from aggrexp.encoders.loading import open_encoder
from aggrexp.encoders.windows import WindowCutter
from aggrexp.models.fine_tuned import FineTunedScorer, FineTuning
from aggrexp.models.recipe import Member, Recipe
from aggrexp.models.storage import load_detector
from aggrexp.search.finalists import NGRAMS, without_fine_tuning
from aggrexp.text.teaching import calm_sentences

needs_torch = pytest.mark.skipif(
    not importlib.util.find_spec("torch"), reason="needs the extra `neural`"
)
CALM = ["garden", "lovely", "today", "thanks", "kettle"]


@pytest.fixture(scope="module")
def encoders(tmp_path_factory):
    folder, words = tmp_path_factory.mktemp("encoders"), [*CALM, "turnip"]
    return {
        "general": str(write_tiny_encoder(folder / "general", FIRING, words)),
        "plain": str(write_tiny_encoder(folder / "plain", None, words)),
    }


def turnips(count, seed):
    """Comments in which a word that no encoder knows as rude is the insult."""
    random, labels = np.random.default_rng(seed), np.arange(count) % 3 == 0
    return [
        " ".join([*random.choice(CALM, 3), "turnip" if rude else "today"]) for rude in labels
    ], labels


def plan_for(encoder, count=48, epochs=1):
    return FineTuning(encoder, *turnips(count, 0), np.ones(count), layers=1, epochs=epochs, seed=0)


@needs_torch
@pytest.mark.parametrize("kind", ["general", "plain"])
def test_it_learns_the_users_labels_and_is_stored_with_the_same_scores(encoders, kind, tmp_path):
    scorer = FineTunedScorer(plan_for(encoders[kind], count=160, epochs=8))
    texts, labels = turnips(30, seed=1)
    scores = scorer.score(texts)
    assert roc_auc_score(labels, scores) > 0.95
    scorer.save(tmp_path)
    assert np.array_equal(FineTunedScorer.load(tmp_path).score(texts), scores)
    assert scorer.score([]).shape == (0,)


@needs_torch
def test_a_general_detector_starts_from_what_it_knows(encoders):
    scorer = FineTunedScorer(plan_for(encoders["general"]))
    calm, rude, buried = scorer.score(["lovely garden", "you moron", "garden " * 400 + "moron"])
    assert min(rude, buried) > calm + 2


@needs_torch
@pytest.mark.parametrize("frozen", [0, 1])
def test_training_computes_what_is_served(encoders, frozen, tmp_path):
    import torch

    from aggrexp.models.neural.top_layers import TopLayers

    texts, built = ["you idiot", "what a lovely garden", ""], fetch_encoder(encoders["general"])
    checkpoint = Checkpoint.read(Path(encoders["general"]))
    windows = [WindowCutter(built).cut(text)[0] for text in texts]
    states = lower_states(checkpoint, frozen, windows, tmp_path, threads=2)
    trained = TopLayers(checkpoint, frozen, torch.device("cpu")).logits(states).detach()
    np.testing.assert_allclose(trained, open_encoder(built).encode(texts, 1)[:, 0], atol=0.3)


def test_a_fit_is_known_by_all_that_it_depends_on(encoders):
    plan = plan_for(encoders["general"])
    changes = {
        "encoder": encoders["plain"],
        "comments": ["other", *plan.comments[1:]],
        "labels": ~plan.labels,
        "row_weights": 2 * plan.row_weights,
        "layers": 2,
        "epochs": 2,
        "seed": 1,
    }
    assert plan.key == plan_for(encoders["general"]).key
    assert plan.key not in {replace(plan, **{name: value}).key for name, value in changes.items()}


@needs_torch
def test_prune_finds_an_unused_fit_and_a_scorer_makes_it_again(encoders):
    scorer = FineTunedScorer(plan_for(encoders["plain"]), keeps_scores=True)
    texts, entry = ["turnip", "garden", "turnip"], scorer.folder.parent
    scores = scorer.score(texts)
    assert np.array_equal(scorer.score(texts[::-1] + texts), np.r_[scores[::-1], scores])
    assert entry not in unused_entries()
    for part in [*entry.rglob("*"), entry]:
        os.utime(part, (0, 0))
    assert entry in unused_entries()
    shutil.rmtree(entry)
    np.testing.assert_allclose(pickle.loads(pickle.dumps(scorer)).score(texts), scores, atol=0.05)


@pytest.fixture(scope="module")
def best(encoders, tmp_path_factory, empty_store):
    """A `select` with the preset, a `train` of its fine-tuned finalist, and the fits they made."""
    from aggrexp.models.neural import encoder_fit

    folder, fits, fit_encoder = tmp_path_factory.mktemp("best"), [], encoder_fit.fit_encoder
    table = comments(160)
    # Words that the general detector knows, so that the stacks have a use for it.
    for at, row in enumerate(table.index[table.label == 1][::2]):
        table.loc[row, "text"] += f" {list(FIRING)[at % len(FIRING)]}"
    table["text"] = table.text.str[-120:]
    settings = NGRAMS_ONLY | {
        "finals.encoders": [encoders["plain"], encoders["general"]],
        "finals.teaching": True,
        "finals.trials": 1,
    }

    def counted(plan, draft):
        fits.append(plan)
        fit_encoder(plan, draft)

    with working_in(folder, empty_store), pytest.MonkeyPatch.context() as patch:
        patch.setattr(encoder_fit, "fit_encoder", counted)
        table.to_csv("comments.csv", index=False)
        selection = aggrexp.select("comments.csv", config="best", overrides=settings)
        runs = {run.info.run_name: run for run in children(selection.run_id)}
        tuned = runs["fine-tuned general · top_layers"]
        aggrexp.train(run=tuned.info.run_id, overrides={"jobs": 1})
    model = next(folder.rglob("MLmodel")).parent
    return SimpleNamespace(fits=fits, runs=runs, model=model)


@needs_torch
def test_select_and_train_make_three_fits_in_all(best):
    one_half, other_half, whole = (list(plan.comments) for plan in best.fits)
    taught = set(one_half) & set(other_half)
    labelled = len(load_detector(best.model).trained_on)
    sentences = calm_sentences(None, count=2 * labelled)
    assert len(taught) == len(set(sentences))
    assert len(whole) == labelled + len(sentences)
    assert set(whole) == set(one_half) | set(other_half)


@needs_torch
def test_no_row_is_scored_by_a_fit_that_saw_it(best):
    for plan, other in (best.fits[:2], best.fits[1::-1]):
        scored = ByteStore(plan.fitted().with_name("scores.sqlite"))
        unseen = set(other.comments) - set(plan.comments)
        assert len(scored.read(list(map(digest, unseen)))) == len(unseen)
        assert not scored.read(list(map(digest, plan.comments)))


def test_work_of_many_fits_takes_the_encoders_vectors_instead():
    tuned = Member(blocks=(FineTunedBlock(name="minilm"),), classifier="top_layers")
    members = without_fine_tuning(Recipe(members=(tuned, NGRAMS))).members
    assert [member.name for member in members] == ["minilm · rbf_svm", NGRAMS.name]


@needs_torch
def test_the_finalist_joins_the_stacks(best):
    assert any(name.endswith("· stack") and "fine-tuned general" in name for name in best.runs)


@needs_torch
def test_the_model_is_served_without_pytorch_or_the_cache(best, tmp_path):
    requirements = (best.model / "requirements.txt").read_text()
    assert "onnxruntime" in requirements
    assert "torch" not in requirements and "transformers" not in requirements
    assert "changed by fine-tuning" in (best.model / "NOTICES.txt").read_text()
    program = (
        "import sys, pathlib; from aggrexp.models.storage import load_detector;"
        "model = load_detector(pathlib.Path(sys.argv[1]));"
        "print(model.predict(['you idiot']).aggressive[0], 'torch' in sys.modules)"
    )
    environment = os.environ | {"AGGREXP_CACHE": str(tmp_path)}
    out = subprocess.check_output([sys.executable, "-c", program, best.model], env=environment)
    assert out.split() == [b"True", b"False"]


def test_without_the_extra_best_is_refused_before_any_work(project, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    code, _, err = command("select", "no-such-file.csv", "--config", "best")
    assert code == 2
    assert 'pip install -c requirements.txt -e ".[neural]"' in err
