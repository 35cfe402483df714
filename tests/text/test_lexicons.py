import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest
from thesis_text import default_lexicons, lexicons_with

from aggrexp.config import load_settings
from aggrexp.errors import AggrexpError
from aggrexp.text import memo
from aggrexp.text.lexicons import Lexicons
from aggrexp.text.normalize import normalize
from aggrexp.text.words import split_words


@pytest.fixture
def written(tmp_path):
    def write(content: bytes):
        file = tmp_path / "list.txt"
        file.write_bytes(content)
        return file

    return write


def test_the_built_in_blacklist_spares_harmless_and_identity_words():
    blacklist = default_lexicons().blacklist
    assert all(word in blacklist for word in ["idiot", "Moron", "CLOWN"])
    assert not any(word in blacklist for word in ["gay", "lesbians", "queer", "oral", "god"])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_list_as_people_save_it(written, encoding):
    file = written("Turnip\r\n\r\n  half-baked \r\n# note\r\nGo  Away\r\n".encode(encoding))
    blacklist = lexicons_with(blacklist=file).blacklist
    words = split_words("TURNIP-head, go away, you halfbaked idiot. Go home")
    assert blacklist.find(words) == ["TURNIPhead", "go away", "halfbaked"]


def test_allowed_words_come_off_the_blacklist(written):
    blacklist = lexicons_with(allowed=written(b"Clown\n")).blacklist
    assert blacklist.entries == default_lexicons().blacklist.entries - {"clown"}


@pytest.mark.parametrize(
    "content",
    [
        b"Vile\t-3.1\t0.5\t[1, 2]\nfair\t1.2\nseem\t0\n",
        b"type=weaksubj len=1 word1=vile pos1=noun stemmed1=n priorpolarity=negative\n"
        b"type=strongsubj len=1 word1=vile pos1=adj stemmed1=n priorpolarity=negative\n"
        b"type=weaksubj len=1 word1=fair pos1=adj stemmed1=n priorpolarity=positive\n"
        b"type=strongsubj len=1 word1=seem pos1=verb stemmed1=y priorpolarity=neutral\n",
    ],
)
def test_subjectivity_in_both_formats(written, content):
    strengths = lexicons_with(subjectivity=written(content)).subjectivity
    assert strengths == {"vile": -1, "fair": 0.5, "seem": 0}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("polite", b"\n# nothing\n", "has no words"),
        ("slang", b"caf\xe9\n", "not UTF-8"),
        ("blacklist", b"one\ntwo,3\n", "columns on line 2"),
        ("subjectivity", b"good\t2\nbad\n", "line 2"),
        ("subjectivity", b"good\tnan\n", "line 1"),
    ],
)
def test_bad_lists_are_refused(written, name, content, cause):
    with pytest.raises(AggrexpError, match=f"text.lexicons.{name}.*{cause}"):
        lexicons_with(**{name: written(content)})


def test_a_missing_list_is_refused_with_its_path(tmp_path):
    with pytest.raises(AggrexpError, match=str(tmp_path / "absent.txt")):
        lexicons_with(slang=tmp_path / "absent.txt")


def test_the_digest_follows_the_content_and_not_the_engine(written):
    spylls = Lexicons.from_settings(load_settings(overrides={"text.dictionary": "spylls"}).text)
    assert spylls.dictionary_engine == "spylls"
    assert spylls.digest == default_lexicons().digest
    assert spylls.digest != lexicons_with(polite=written(b"ta\n")).digest


def test_a_pickle_holds_contents_and_no_memos(written):
    file = written(b"turnip\n")
    lexicons = lexicons_with(blacklist=file)
    cold = pickle.dumps(lexicons)
    normalize("what a turn1p", lexicons)
    file.unlink()
    assert pickle.dumps(lexicons) == cold
    assert len(cold) < 50_000
    assert "turnip" in pickle.loads(cold).blacklist


def test_saving_and_loading(tmp_path):
    file = tmp_path / "lexicons.json"
    default_lexicons().save(file)
    assert Lexicons.load(file).digest == default_lexicons().digest
    file.write_text(json.dumps({**json.loads(file.read_text()), "format": 99}))
    with pytest.raises(AggrexpError, match="newer"):
        Lexicons.load(file)
    file.write_text("{")
    with pytest.raises(AggrexpError, match="damaged"):
        Lexicons.load(file)


def test_threads_share_one_while_its_memos_overflow(monkeypatch):
    monkeypatch.setattr(memo, "MAX_ENTRIES", 5)
    lexicons = lexicons_with()
    texts = [f"w0rd{n} is sooo g00d, {'x' * n}1" for n in range(60)] * 3
    with ThreadPoolExecutor(4) as threads:
        results = list(threads.map(lambda text: normalize(text, lexicons), texts))
    assert results == [normalize(text, default_lexicons()) for text in texts]
