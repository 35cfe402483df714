import asyncio
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from aggrexp.errors import AggrexpError
from aggrexp.text import spacy_model
from aggrexp.text.spacy_model import DEFAULT_MODEL, load_pipeline, model_folder, model_version


@pytest.fixture
def blank_model(tmp_path):
    import spacy

    folder = tmp_path / "tiny_model" / "tiny_model-1.0"
    folder.parent.mkdir()
    (folder.parent / "__init__.py").touch()
    spacy.blank("en").to_disk(folder)
    return folder


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("AGGREXP_CACHE", str(tmp_path))
    return tmp_path / "spacy"


def test_only_the_named_components_load():
    assert load_pipeline(DEFAULT_MODEL, frozenset()).component_names == []
    tagging = frozenset({"tok2vec", "tagger"})
    assert load_pipeline(DEFAULT_MODEL, tagging).component_names == ["tok2vec", "tagger"]
    assert load_pipeline(DEFAULT_MODEL, tagging) is load_pipeline(DEFAULT_MODEL, tagging)


def test_a_model_is_a_folder_or_a_package(blank_model, monkeypatch):
    assert model_folder(str(blank_model)) == blank_model
    monkeypatch.syspath_prepend(blank_model.parents[1])
    assert model_folder("tiny_model") == blank_model


@pytest.mark.parametrize("name", ["no_such_model", "json", "no/such folder", "a.b"])
def test_anything_else_is_refused(name):
    with pytest.raises(AggrexpError, match="spacy_model"):
        model_folder(name)


def test_a_missing_component_is_named(blank_model):
    with pytest.raises(AggrexpError, match="has no tagger"):
        load_pipeline(str(blank_model), frozenset({"tok2vec", "tagger"}))


def test_the_version_follows_the_files_and_not_their_place(blank_model, tmp_path):
    copy = shutil.copytree(blank_model, tmp_path / "copy")
    assert model_version(str(copy)) == model_version(str(blank_model))
    (copy / "tokenizer").write_bytes(b"changed")
    assert model_version(str(copy)) != model_version(str(blank_model))


def test_a_failed_download_gives_the_way_out_even_inside_an_event_loop(empty_cache, monkeypatch):
    async def offline(archive):
        raise OSError("no route")

    async def notebook():
        model_folder(DEFAULT_MODEL)

    monkeypatch.setattr(spacy_model, "_download", offline)
    with pytest.raises(AggrexpError, match=r"no route.*spacy_model"):
        asyncio.run(notebook())


def test_a_wrong_download_is_not_kept(empty_cache, monkeypatch):
    async def wrong(archive):
        archive.write_bytes(b"something else")

    monkeypatch.setattr(spacy_model, "_download", wrong)
    with pytest.raises(AggrexpError, match="wrong digest"):
        model_folder(DEFAULT_MODEL)
    assert not [path for path in empty_cache.iterdir() if path.is_dir()]


@pytest.mark.slow
def test_callers_at_once_share_one_download(empty_cache, monkeypatch):
    download, calls = spacy_model._download, []
    monkeypatch.setattr(spacy_model, "_download", lambda file: calls.append(file) or download(file))
    with ThreadPoolExecutor(3) as pool:
        (folder,) = set(pool.map(model_folder, [DEFAULT_MODEL] * 3))
    assert (folder / "config.cfg").is_file()
    assert len(calls) == 1
