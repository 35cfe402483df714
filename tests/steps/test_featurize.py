import numpy as np
import pandas as pd
from support import client_of_store, command, command_json, comments

import aggrexp
from aggrexp.corpus.split import make_split
from aggrexp.features.table import FEATURE_NAMES


def test_featurize_writes_a_feature_table_and_logs_the_densities(project, monkeypatch):
    table = comments(40, 700)
    table.to_csv("c.csv", index=False)
    found = command_json("featurize", "c.csv", "--out", "f.csv", "--set", "jobs=1")
    written = pd.read_csv("f.csv")
    assert list(written) == [*FEATURE_NAMES, "label"]
    assert np.allclose(written.iloc[:, :68], aggrexp.CommentFeatures().fit_transform(table["text"]))
    assert list(aggrexp.load_corpus("f.csv").labels) == list(table["label"] == 1)

    densities = {row["preprocessing"]: row["density"] for row in found["densities"]}
    tokens = aggrexp.Preprocessing("LEM").fit_transform(table["text"])
    logged = client_of_store().get_run(found["run_id"]).data.metrics
    assert len(densities) == 68 and logged["density.LEM"] == aggrexp.feature_density(tokens)

    monkeypatch.setattr("spacy.language.Language.pipe", None)
    code, out, _ = command("featurize", "c.csv", "--set", "jobs=1")
    assert code == 0 and "DEPNERRSTOPALPHA" in out


def test_a_changed_lexicon_is_not_answered_from_the_cache(project):
    table = pd.DataFrame({"text": ["you utter turnip", "hello"], "label": [1, 0]})
    counts = []
    for word in ("turnip", "parsnip"):
        (project / "words.txt").write_text(word)
        overrides = {"jobs": 1, "studies": "subsets", "text.lexicons.blacklist": "words.txt"}
        features = aggrexp.featurize(table, overrides=overrides).features
        counts.append(features["blacklisted_words_count"][0])
    assert counts == [1, 0]


def test_a_feature_table_keeps_groups_and_copies_off_the_development_side(project):
    table = comments(60).assign(split=["test", "dev", "dev"] * 20, who=range(60))
    table.loc[1, "who"], table.loc[2, "text"] = 0, table["text"][0].upper()
    overrides = {"jobs": 1, "studies": "subsets"}
    written = aggrexp.featurize(table, group="who", overrides=overrides).features
    assert list(written["split"][:5]) == ["test", "test", "test", "test", "dev"]
    written.loc[1, "split"] = "dev"
    assert 1 not in make_split(aggrexp.load_corpus(written), 3, 0).dev
