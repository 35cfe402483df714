"""Fetching, building and running an encoder."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit
from tiny_encoder import FIRING, HEADS, WIDTH, write_tiny_encoder

from aggrexp.encoders.fetching import GRAPH_FILE, encoder_labels, encoder_version, fetch_encoder
from aggrexp.encoders.loading import open_encoder
from aggrexp.encoders.network import OnnxEncoder
from aggrexp.errors import AggrexpError

CALM, RUDE = "The garden looks lovely today. ", "You are a clueless idiot."
COMMENTS = [RUDE, "Only a moron would say that.", CALM, "", "🙄\x00", CALM * 25]


def encode(name, comments, threads=1):
    """By a newly opened network, as an open one remembers what it has read."""
    return OnnxEncoder(fetch_encoder(name)).encode(comments, threads)


def unit_length(vectors):
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def change_config(folder, **changes):
    file = folder / "config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def test_a_row_holds_the_heads_of_a_general_detector_and_then_the_vector(
    tiny_encoder, tiny_detector
):
    assert (encoder_labels(tiny_encoder), encoder_labels(tiny_detector)) == ((), HEADS)
    assert encode(tiny_encoder, COMMENTS).shape == (6, WIDTH)
    rows = encode(tiny_detector, [RUDE, "I will kill it.", CALM])
    assert (rows.shape, rows.dtype) == ((3, len(HEADS) + WIDTH), np.float32)
    fired = [tuple(np.array(HEADS)[row[: len(HEADS)] > 0]) for row in rows]
    assert fired == [FIRING["idiot"], FIRING["kill"], ()]


def test_a_classifier_of_something_else_is_no_general_detector(tmp_path):
    folder = write_tiny_encoder(tmp_path / "moods", FIRING)
    change_config(folder, id2label=dict(enumerate(["joy", "fear", "awe", "calm", "glee", "woe"])))
    assert encoder_labels(str(folder)) == ()
    assert encode(str(folder), [RUDE]).shape == (1, WIDTH)


def test_a_vector_depends_on_neither_batch_nor_threads(tiny_detector):
    comments = [*COMMENTS, "abc idiot", "xyz moron", "a b c d", "1234", RUDE]
    alone = np.vstack([encode(tiny_detector, [comment]) for comment in comments])
    assert np.array_equal(encode(tiny_detector, comments), alone)
    assert np.array_equal(encode(tiny_detector, comments[::-1], threads=3)[::-1], alone)


def test_remembered_rows_are_the_same_and_cannot_be_spoilt(tiny_detector):
    network = OnnxEncoder(fetch_encoder(tiny_detector))
    network.encode(COMMENTS[1:3], 1)[:] = 0
    np.testing.assert_allclose(
        network.encode(COMMENTS, 1), encode(tiny_detector, COMMENTS), atol=1e-6
    )


def test_the_end_of_a_long_comment_shows(tiny_detector):
    rows = encode(tiny_detector, [RUDE, CALM * 40, CALM * 40 + RUDE])
    rude, calm, both = unit_length(rows[:, len(HEADS) :])
    assert both @ rude > calm @ rude + 0.05
    assert list(expit(rows[:, 0]).round()) == [1, 0, 1]


def test_a_typed_special_token_is_plain_text(tiny_encoder):
    typed, spelled = encode(tiny_encoder, ["a [SEP] b", "a [ sep ] b"])
    assert np.array_equal(typed, spelled)


def test_a_copy_needs_neither_its_source_nor_the_cache(tmp_path):
    source = write_tiny_encoder(tmp_path / "mine")
    (source / "LICENSE").write_text("Use it kindly.")
    expected, built = encode(str(source), [RUDE]), fetch_encoder(str(source))
    copy = shutil.move(built, tmp_path / "copy")
    shutil.rmtree(source)
    files = {file.name for file in copy.iterdir()}
    assert files == {GRAPH_FILE, "encoder.json", "tokenizer.json", "LICENSE"}
    assert np.array_equal(open_encoder(copy).encode([RUDE], 1), expected)


def test_new_weights_in_the_same_folder_are_not_answered_from_the_cache(tmp_path):
    name = str(write_tiny_encoder(tmp_path / "mine"))
    version, before = encoder_version(name), open_encoder(fetch_encoder(name)).encode([RUDE], 1)
    write_tiny_encoder(tmp_path / "mine", seed=1)
    assert encoder_version(name) != version
    assert not np.allclose(open_encoder(fetch_encoder(name)).encode([RUDE], 1), before)
    assert encoder_version("toxic-bert") != encoder_version("minilm")


def test_a_vocabulary_file_serves_in_place_of_a_tokenizer(tiny_encoder, tmp_path):
    folder = write_tiny_encoder(tmp_path / "older")
    (folder / "tokenizer.json").unlink()
    assert np.array_equal(encode(str(folder), COMMENTS), encode(tiny_encoder, COMMENTS))


def test_a_failed_download_gives_the_way_out(offline):
    with pytest.raises(AggrexpError, match=r"Cannot fetch the encoder minilm.*finals\.encoders"):
        fetch_encoder("minilm")


@pytest.mark.parametrize(
    ("lost", "cause"),
    [
        (["model.safetensors"], r"lacks model\.safetensors"),
        (["config.json"], r"lacks config\.json"),
        (["tokenizer.json", "vocab.txt"], r"lacks tokenizer\.json"),
    ],
)
def test_a_checkpoint_that_lacks_a_file_is_refused(tmp_path, lost, cause):
    folder = write_tiny_encoder(tmp_path / "mine")
    for name in lost:
        (folder / name).unlink()
    with pytest.raises(AggrexpError, match=cause):
        fetch_encoder(str(folder))


@pytest.mark.parametrize("torn", ["model.safetensors", "config.json", "tokenizer.json"])
def test_a_checkpoint_that_was_half_copied_is_refused(tmp_path, torn):
    file = write_tiny_encoder(tmp_path / "mine") / torn
    file.write_bytes(file.read_bytes()[:100])
    with pytest.raises(AggrexpError, match="mine"):
        fetch_encoder(str(file.parent))


@pytest.mark.parametrize("change", [{"model_type": "gpt2"}, {"hidden_act": "relu"}])
def test_another_kind_of_network_is_refused(tmp_path, change):
    folder = write_tiny_encoder(tmp_path / "mine")
    change_config(folder, **change)
    with pytest.raises(AggrexpError, match="gelu, and be one of: bert"):
        fetch_encoder(str(folder))


def test_mistakes_are_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("models").mkdir()
    for mistyped in ("mini", "models/mine", "./mine"):
        with pytest.raises(AggrexpError, match="minilm, toxic-bert"):
            encoder_version(mistyped)
    with pytest.raises(AggrexpError, match=r"does not load.*train again"):
        open_encoder(tmp_path / "models")


@pytest.mark.slow
def test_minilm_gives_vectors_that_follow_the_meaning():
    rows = encode("minilm", [*COMMENTS, CALM * 25 + RUDE])
    assert (rows.shape, rows.dtype) == ((7, 2 * 384), np.float32)
    rude, also_rude, calm, *_, long_calm, ends_rudely = unit_length(rows[:, 384:])  # the last layer
    assert rude @ also_rude > rude @ calm + 0.1
    assert ends_rudely @ rude > long_calm @ rude + 0.05
    alone = np.vstack([encode("minilm", [comment]) for comment in COMMENTS[:2]])
    np.testing.assert_allclose(rows[:2], alone, rtol=0, atol=1e-6)
