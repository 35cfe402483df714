"""The 68 features beside spaCy's tagger alone, on the same comments and one core.

The tagger runs as spaCy ships it, and also with the BLAS and the small batches that we give it.
"""

import spacy
from threadpoolctl import threadpool_limits

from aggrexp.config import load_settings
from aggrexp.features.table import compute_features
from aggrexp.text.lexicons import Lexicons
from aggrexp.text.spacy_model import DEFAULT_MODEL, load_pipeline, model_folder
from aggrexp.text.tagging import COMPONENTS
from benchmarks.common import corpus, show, timed

COMMENTS = 3000


def main() -> None:
    rows, texts = [], corpus("natural").texts
    tuned = load_pipeline.__wrapped__(DEFAULT_MODEL, COMPONENTS)
    shipped = spacy.load(model_folder(DEFAULT_MODEL), enable=COMPONENTS)
    with threadpool_limits(1):
        for at, engine in enumerate(("auto", "spylls")):
            lexicons = Lexicons.from_settings(load_settings(None, {"text.dictionary": engine}).text)
            compute_features(["Load it all, please."], lexicons, DEFAULT_MODEL)
            some = texts[at * COMMENTS : (at + 1) * COMMENTS]
            ours, _ = timed(compute_features, some, lexicons, DEFAULT_MODEL)
            rows.append(
                {"dictionary": lexicons.dictionary_engine, "features s": ours}
                | {"to shipped": ours / timed(list, shipped.pipe(some, batch_size=32))[0]}
                | {"to tuned": ours / timed(list, tuned.pipe(some, batch_size=8))[0]}
            )
    show(rows)
