import shutil
from dataclasses import replace

import numpy as np
import pytest
from tiny_encoder import FIRING, HEADS, WIDTH, write_tiny_encoder

from aggrexp.encoders.catalogue import ENCODERS, FULL_GENERAL, GENERAL, Encoder
from aggrexp.encoders.checkpoint import Checkpoint
from aggrexp.encoders.fetching import build_encoder, encoder_version, fetch_encoder, write_encoder
from aggrexp.encoders.loading import open_encoder
from aggrexp.encoders.network import OnnxEncoder
from aggrexp.encoders.slimming import read_units, sample_comments, slimmed, write_units

ATTENTION, NEURONS = "encoder.layer.0.attention.output", "encoder.layer.0.output"
COMMENTS = ["Thanks, that helped.", "Only an idiot parks there.", "I will strangle him.", "Hm?"]
FIRST_HALF = np.arange(WIDTH) < WIDTH // 2


@pytest.fixture
def source(tmp_path):
    return write_tiny_encoder(tmp_path / "source", FIRING)


def vectors(checkpoint, folder):
    folder.mkdir()
    write_encoder(checkpoint, folder, [1], [], "1", folder)
    return OnnxEncoder(folder).encode(COMMENTS, 1)


def test_a_neuron_takes_over_the_work_of_its_dropped_twin(source, tmp_path):
    checkpoint = Checkpoint.read(source)
    weights = checkpoint.weights
    widen = weights["encoder.layer.0.intermediate.dense.weight"]
    widen[~FIRST_HALF] = widen[FIRST_HALF]
    whole = vectors(checkpoint, tmp_path / "whole")

    slim = slimmed(checkpoint, {NEURONS: FIRST_HALF}, sample_comments()[:50])
    assert slim.pair(f"{NEURONS}.dense")[0].shape == (WIDTH, WIDTH // 2)
    name = f"{NEURONS}.dense.weight"
    merely_cut = replace(slim, weights=slim.weights | {name: weights[name][:, FIRST_HALF]})
    error = np.linalg.norm(vectors(slim, tmp_path / "slim") - whole)
    assert error < 0.3 * np.linalg.norm(vectors(merely_cut, tmp_path / "cut") - whole)


def test_a_detector_without_its_idle_heads_gives_the_same_verdicts(source, tmp_path):
    units = tmp_path / "units.json"
    write_units(units, {ATTENTION: np.arange(WIDTH) < 48})  # Six of the eight heads do its work.
    assert read_units(units)[ATTENTION].sum() == 48
    rows = []
    for name, kept in (("whole", None), ("slim", units)):
        (tmp_path / name).mkdir()
        build_encoder(source, tmp_path / name, Encoder(str(source), kept_units=kept), "1")
        rows.append(open_encoder(tmp_path / name).encode(COMMENTS, 1)[:, : len(HEADS)])
    assert (rows[1][:, 0] > 0).tolist() == [False, True, True, False]
    np.testing.assert_allclose(*rows, atol=0.5)  # Its logits are 6 or -6, in 8 bits.


def test_two_builds_of_one_version_are_not_taken_for_each_other(tmp_path):
    networks = []
    for seed in range(2):
        source, folder = write_tiny_encoder(tmp_path / "source", seed=seed), tmp_path / str(seed)
        folder.mkdir()
        build_encoder(source, folder, Encoder(str(source)), "1")
        networks.append(open_encoder(folder))
    assert networks[0] is not networks[1]
    assert open_encoder(shutil.copytree(folder, tmp_path / "copy")) is networks[1]


def test_the_shipped_choice_keeps_whole_heads():
    assert encoder_version(GENERAL) != encoder_version(FULL_GENERAL)
    for part, stays in read_units(ENCODERS[GENERAL].kept_units).items():
        if "attention" in part:
            assert set(stays.reshape(12, -1).mean(axis=1)) <= {0, 1}


@pytest.mark.slow
def test_slimmed_toxic_bert_tells_plain_abuse_from_plain_talk():
    encoder = open_encoder(fetch_encoder(GENERAL))
    comments = ["The bus was late again.", "You are a useless moron.", "I am going to kill you."]
    calm, insult, threat = (
        dict(zip(HEADS, row, strict=False)) for row in encoder.encode(comments, 1)
    )
    assert calm["toxic"] < -3 and insult["insult"] > 1 and threat["threat"] > 0 > insult["threat"]
