import pytest

from aggrexp.corpus.load import read_corpus


@pytest.fixture
def saved(tmp_path):
    def save(content, name="comments.csv"):
        file = tmp_path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    return save


@pytest.fixture
def read(saved):
    """Read a corpus, saving it first if it is given as content. Features are fa, fb and fc."""

    def read(source, name="comments.csv", **flags):
        file = saved(source, name) if isinstance(source, str | bytes) else source
        return read_corpus(file, feature_names=["fa", "fb", "fc"], **flags)

    return read
