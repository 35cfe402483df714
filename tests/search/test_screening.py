"""In a large corpus, the encoders of the finals read only what the n-grams leave in doubt."""

import numpy as np
import pytest
from support import NGRAMS_ONLY, comments

from aggrexp import load_corpus
from aggrexp.config import load_settings
from aggrexp.encoders.network import OnnxEncoder
from aggrexp.search import screening
from aggrexp.search.candidate import finished
from aggrexp.search.finishing import finish
from aggrexp.search.judges import fitted_opinions
from aggrexp.search.learning import learning_curve
from aggrexp.search.studies import Studies
from aggrexp.search.workspace import open_workspace


@pytest.fixture(autouse=True)
def every_corpus_is_large(monkeypatch):
    monkeypatch.setattr(screening, "_FEWEST_CHARACTERS", 0)


def workspace(**changes):
    return open_workspace(load_corpus(comments(600)), load_settings(None, NGRAMS_ONLY | changes))


def test_the_doubtful_rows_are_passed_on_and_no_held_out_one():
    with workspace() as work:
        data = screening.screened(work).data
    dev, passed_on = data.split.dev, data.passed_on[data.split.dev]
    is_wrong = (data.screened[dev] >= 0) != data.labels[dev]
    assert 0.15 < passed_on.mean() < 0.5 and not data.passed_on[data.split.test].any()
    assert is_wrong[passed_on].mean() > 2 * is_wrong[~passed_on].mean()


def test_with_no_loss_allowed_every_development_row_is_passed_on():
    with workspace(**{"finals.cascade_loss": 0}) as work:
        data = screening.screened(work).data
    assert data.passed_on[data.split.dev].all()


def test_a_finalist_with_an_encoder_is_scored_on_all_rows_but_reads_few(tiny_encoder, monkeypatch):
    read, encode = set(), OnnxEncoder.encode

    def noting(network, texts, threads):
        read.update(texts)
        return encode(network, texts, threads)

    monkeypatch.setattr(OnnxEncoder, "encode", noting)
    with workspace(**{"finals.fusion": True, "finals.encoders": [tiny_encoder]}) as work:
        studies = Studies(work, started=0)
        finalists = finished(studies.run())
        assert len(read) < 300 and not studies.warnings
        alone = next(each for each in finalists if each.name.endswith("rbf_svm"))
        data, dev = studies.data, studies.data.split.dev
        assert list(np.isfinite(alone.scores[dev])) == list(data.passed_on[dev])
        # This encoder is random, so what it gets right is the screen's share of the work.
        assert alone.metrics["roc_auc"] > 0.8

        points = learning_curve(work.runner, data, alone.recipe, finalists).points
        refitted = learning_curve(work.runner, data, alone.recipe, []).points
        assert len(points) >= 3 and points == [pytest.approx(each, abs=0.01) for each in refitted]
        after_search = finish(work, alone.recipe, studies.encoders, data)
        from_its_run = finish(work, alone.recipe, studies.encoders)
    assert np.isfinite(after_search.out_of_fold.log_odds).all()
    assert list(from_its_run.out_of_fold.log_odds) == list(after_search.out_of_fold.log_odds)


def test_review_lets_the_screen_clear_a_label_but_never_accuse_one(tiny_encoder):
    table = comments(600)
    table.loc[::15, "label"] ^= 1
    with open_workspace(load_corpus(table), load_settings(None, NGRAMS_ONLY)) as work:
        data, opinions = screening.screened(work).data, fitted_opinions(work, [tiny_encoder])
        dev = data.split.dev
        screened, settled = data.screened[dev], ~data.passed_on[dev]
        accused = settled & ((screened > 0) != data.labels[dev])
        examined = opinions.judge.examine(work.corpus.at(dev[accused]))
    cleared = settled & ~accused
    assert accused.any() and cleared.any()
    assert opinions.log_odds[accused] == pytest.approx(examined)
    assert opinions.log_odds[cleared] == pytest.approx(screened[cleared])
