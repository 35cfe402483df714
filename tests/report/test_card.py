from dataclasses import replace

import numpy as np
from support import comments

from aggrexp import load_corpus
from aggrexp.corpus.corpus import Picked
from aggrexp.report.card import training_sentences


def test_the_card_names_all_that_a_model_learnt_from():
    corpus = load_corpus(comments())
    reviewed = replace(corpus, picked=Picked(["Get lost."], np.array([True])))
    full, plain = training_sentences(reviewed, "en"), training_sentences(corpus, "de")
    for source in ("picked for labelling", "teaching sentences"):
        assert source in full and source not in plain
