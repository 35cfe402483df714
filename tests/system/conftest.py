import pytest
from support import SMALL, comments, scores_by_name, working_in

import aggrexp


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory, empty_store):
    """The winner and every score of a plain local select, to compare the disturbed ones with."""
    with working_in(tmp_path_factory.mktemp("undisturbed"), empty_store):
        result = aggrexp.select(comments(), overrides=SMALL)
        return result.best["name"], result.test, scores_by_name(result.run_id)


@pytest.fixture
def corpus(project):
    comments().to_csv("talk.csv", index=False)
    return "talk.csv"


@pytest.fixture
def assert_undisturbed(undisturbed):
    def check(result, client=None):
        scores = scores_by_name(result["run_id"], client)
        assert (result["best"]["name"], result["test"], scores) == undisturbed

    return check
