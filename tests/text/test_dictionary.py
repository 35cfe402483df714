import os
import sys

import pytest

from aggrexp.config import load_settings
from aggrexp.errors import AggrexpError
from aggrexp.text import dictionary as module
from aggrexp.text.dictionary import dictionary, enchant_loads
from aggrexp.text.lexicons import Lexicons


@pytest.fixture
def fresh_enchant():
    module._enchant.cache_clear()
    yield
    module._enchant.cache_clear()


@pytest.mark.parametrize("engine", ["enchant", "spylls"])
def test_the_dictionary_is_american_and_case_sensitive(engine):
    known = dictionary(engine)
    assert all(known[word] for word in ["color", "Colors", "COLOR", "Paris", "NATO", "won't"])
    assert all(known[word] for word in ["iPhone", "IPHONE", "McDonald's", "DVDs"])
    assert not any(known[word] for word in ["colour", "paris", "cOLOR", "", "a\0b", "a" * 999])


def test_the_engines_agree():
    if not enchant_loads():
        pytest.skip("the Enchant library is absent")
    entries = module._files()[1].read_text(encoding="utf-8").split()[::120]
    words = [
        case(prefix + entry.partition("/")[0] + suffix)
        for entry in entries
        for prefix, suffix in [("", ""), ("", "s"), ("", "'s"), ("un", "ed"), ("re", "ing")]
        for case in (str, str.lower, str.upper, str.capitalize, str.swapcase)
    ]
    enchant, spylls = dictionary("enchant"), dictionary("spylls")
    assert [word for word in words if enchant[word] != spylls[word]] == []
    assert 0.1 < sum(enchant[word] for word in words) / len(words) < 0.9


def test_enchant_ignores_the_users_own_words(fresh_enchant, monkeypatch, tmp_path):
    for language in ("en_US", "qaa"):
        (tmp_path / f"{language}.dic").write_text("zorblat\n")
    monkeypatch.setenv("ENCHANT_CONFIG_DIR", str(tmp_path))
    assert not dictionary("enchant")["zorblat"]
    assert os.environ["ENCHANT_CONFIG_DIR"] == str(tmp_path)


def test_without_enchant(fresh_enchant, monkeypatch):
    monkeypatch.setitem(sys.modules, "enchant", None)
    lexicons = Lexicons.from_settings(load_settings().text)
    assert lexicons.dictionary_engine == "spylls"
    assert lexicons.in_dictionary("harbor")
    with pytest.raises(AggrexpError, match=r"text\.dictionary=auto"):
        Lexicons.from_settings(load_settings(overrides={"text.dictionary": "enchant"}).text)
