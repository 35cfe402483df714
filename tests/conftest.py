import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).parents[2] / "shared"


def pytest_runtest_setup(item):
    if item.get_closest_marker("slow") and not (os.environ.get("CI") or os.environ.get("SLOW")):
        pytest.skip("slow: set SLOW=1 to run it")


@pytest.fixture(scope="session")
def shared_data():
    if not (SHARED / "data").is_dir():
        pytest.skip("the research corpora in ../shared/data are absent")
    return SHARED / "data"
