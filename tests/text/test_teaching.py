import os
import re
import subprocess
import sys

import pytest

from aggrexp.errors import AggrexpError
from aggrexp.paths import shipped
from aggrexp.text.teaching import attack_sentences, calm_sentences, group_terms
from aggrexp.text.word_lists import read_blacklist, read_words


def entries(name):
    lines = (shipped("lexicons") / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


@pytest.fixture(scope="module")
def sentences():
    return calm_sentences(None)


def test_there_are_as_many_sentences_as_asked_for_and_few_repeat(sentences):
    assert len(sentences) == 740
    assert len(set(sentences)) > 710
    assert len(calm_sentences(None, count=20)) == 20
    assert not re.search("[{}|*]", "".join(sentences))


def test_every_pattern_is_used(sentences):
    patterns = entries("calm")
    assert len(set(patterns)) == len(patterns) >= 300
    text = "\n".join(sentences)
    for pattern in patterns:
        fixed_parts = map(re.escape, re.split(r"\{\w+\}", pattern))
        assert re.search(f"^{'.+'.join(fixed_parts)}$", text, re.MULTILINE), pattern


def test_every_group_is_used(sentences):
    text = "\n".join(sentences).lower()
    for line in entries("groups"):
        forms = line.removeprefix("* ").lower().split(" | ")
        assert any(form in text for form in forms), line


@pytest.mark.parametrize(
    "group", ["muslim", "jew", "black", "wom[ae]n", "gay", "trans", "immigrant", "disab"]
)
def test_often_attacked_groups_come_up_often(sentences, group):
    assert sum(bool(re.search(rf"\b{group}", text.lower())) for text in set(sentences)) >= 25


def test_another_hash_seed_gives_the_same_sentences(sentences):
    program = "from aggrexp.text.teaching import *; print(ascii(calm_sentences(None)))"
    environment = {**os.environ, "PYTHONHASHSEED": "123"}
    printed = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert printed.strip() == ascii(sentences)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_users_lines_are_all_added(tmp_path, sentences, encoding):
    file = tmp_path / "calm.txt"
    lines = ["# ours", "Goths are nice, café owners too", "", "A smile :-} {", "{People} knit."]
    file.write_bytes("\r\n".join(lines).encode(encoding))
    extended = calm_sentences(file)
    assert extended[:742] == [*sentences, lines[1], lines[3]]
    assert len(extended[742:]) >= 6
    assert all(re.fullmatch(r"[A-Z][\w -]+ knit\.", text) for text in extended[742:])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"Fine.\nHello {peple}", r"Line 2 .* unknown slot \{peple\}.*\{people\}"),
        (b"# nothing\n", "has no calm sentences"),
        (b"caf\xe9", "not UTF-8"),
    ],
)
def test_a_bad_file_gets_a_clear_error(tmp_path, content, message):
    file = tmp_path / "calm.txt"
    file.write_bytes(content)
    with pytest.raises(AggrexpError, match=message):
        calm_sentences(file)


def test_group_words_name_groups_and_nothing_else():
    assert {"muslim", "jews", "black", "women", "gay", "trans", "refugees"} <= group_terms()
    assert not {"a", "an", "people", "person", "with", "of"} & group_terms()


def test_hostile_words_add_to_the_blacklist_and_name_no_group():
    hostile = read_words("hostile", None)
    assert {"strangle", "beat you"} <= hostile
    assert not hostile & read_blacklist(None, None)
    assert not hostile & group_terms()
    assert all(entry.islower() and len(entry.split()) <= 2 for entry in entries("hostile"))


def test_the_attacks_are_varied_and_none_is_also_taught_as_calm(sentences):
    attacks = attack_sentences()
    assert len(set(attacks)) > 0.95 * len(attacks) and not set(attacks) & set(sentences)
    assert not re.search("[{}|*]", "".join(attacks))
