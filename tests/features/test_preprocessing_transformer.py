import pickle

import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from aggrexp.errors import AggrexpError
from aggrexp.features.preprocessing_transformer import Preprocessing


@pytest.mark.parametrize("container", [list, pd.Series, lambda rows: pd.DataFrame({"body": rows})])
def test_a_string_for_each_comment(container):
    comments = container(["The dogs were\nbarking", None, "the"])
    assert Preprocessing("LEMSTOP").transform(comments).tolist() == ["dog bark", "", ""]


def test_in_a_pipeline():
    steps = Preprocessing("LEM"), TfidfVectorizer(analyzer=str.split), LogisticRegression()
    model = clone(make_pipeline(*steps))
    model.fit(["what clowns", "such clowns", "what gardens", "such gardens"], [1, 1, 0, 0])
    assert pickle.loads(pickle.dumps(model)).predict(["a clown", "a garden"]).tolist() == [1, 0]
    assert "clown" in model[:-1].get_feature_names_out()


def test_mistakes_are_refused():
    with pytest.raises(AggrexpError, match="Unknown preprocessing"):
        Preprocessing("LEMMA").fit(["hello"])
    with pytest.raises(AggrexpError, match="one string"):
        Preprocessing().transform("hello")
