import json
from dataclasses import replace

import pytest
from support import TINY, comments

import aggrexp
from aggrexp.config import load_settings
from aggrexp.models.detector import Detector
from aggrexp.models.recipe import Recipe
from aggrexp.models.storage import save_detector
from aggrexp.search.finishing import finish, held_out_log_odds
from aggrexp.search.judges import joined_member
from aggrexp.search.rereading import reading_through_cache
from aggrexp.search.workspace import open_workspace
from aggrexp.text.lexicons import Lexicons


def test_a_stored_detector_shares_the_cache_only_of_a_search_that_reads_alike(
    tmp_path, tiny_encoder, monkeypatch
):
    corpus = aggrexp.load_corpus(comments(80))
    with open_workspace(corpus, load_settings(overrides=TINY)) as work:
        fitted = finish(work, Recipe(members=(joined_member([tiny_encoder]),)), [tiny_encoder])
        held_out_log_odds(work, fitted)
    save_detector(fitted, tmp_path)
    stored, rows = Detector.load(tmp_path), corpus.at(work.data.split.test)
    expected = stored.log_odds(rows)

    monkeypatch.setattr("aggrexp.encoders.network.OnnxEncoder.encode", None)
    assert reading_through_cache(stored, work.reader).log_odds(rows) == pytest.approx(expected)

    other_words = replace(work.reader, lexicons=Lexicons(["x"], ["y"], ["z"], {}))
    assert reading_through_cache(stored, other_words) is stored
    (manifest,) = tmp_path.glob("encoders/*/encoder.json")
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"version": "older"}))
    assert reading_through_cache(stored, work.reader) is stored
