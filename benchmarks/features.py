"""The 68 features beside spaCy's tagger alone, on the same comments and one core.

The tagger gets the same fast BLAS and small batches as the features do.
"""

from threadpoolctl import threadpool_limits

from aggrexp.config import load_settings
from aggrexp.features.table import compute_features
from aggrexp.text.lexicons import Lexicons
from aggrexp.text.spacy_model import DEFAULT_MODEL, load_pipeline
from aggrexp.text.tagging import COMPONENTS
from benchmarks.common import corpus, show, timed

COMMENTS = 3000


def main() -> None:
    rows, texts = [], corpus("natural").texts
    tagger = load_pipeline.__wrapped__(DEFAULT_MODEL, COMPONENTS)
    with threadpool_limits(1):
        for at, engine in enumerate(("auto", "spylls")):
            lexicons = Lexicons.from_settings(load_settings(None, {"text.dictionary": engine}).text)
            compute_features(["Load it all, please."], lexicons, DEFAULT_MODEL)
            some = texts[at * COMMENTS : (at + 1) * COMMENTS]
            alone, _ = timed(list, tagger.pipe(some, batch_size=8))
            ours, _ = timed(compute_features, some, lexicons, DEFAULT_MODEL)
            name = lexicons.dictionary_engine
            rows.append(
                {"dictionary": name, "tagger s": alone, "features s": ours, "ratio": ours / alone}
            )
    show(rows)
