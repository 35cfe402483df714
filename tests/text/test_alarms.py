import pytest

from aggrexp.config import load_settings
from aggrexp.text.alarms import Alarms
from aggrexp.text.lexicons import Lexicons
from aggrexp.text.word_lists import read_words


@pytest.fixture(scope="module")
def lexicons():
    return Lexicons.from_settings(load_settings().text)


@pytest.mark.parametrize(
    ("comment", "rings"),
    [
        ("What an IMBECILE.", True),
        ("I could strangle him", True),
        ("they will beat you senseless", True),
        ("Muslims are at it again", True),
        ("Muslim-Americans are at it again", True),
        ("such a Jew-hater", True),
        ("an im-be-cile", True),
        ("You're next.", True),
        ("we'll find you", True),
        ("Well, thank you", False),
        ("youre next", True),
        ("ur gonna be sorry", True),
        ("I'm really going to make you sorry", True),
        ("I'm\ngoing to\nfind you", True),
        ("imma find ya", True),
        ("your better half", False),
        ("non-binary people again", True),
        ("Mexican people again", True),
        ("never hire an Indian", True),
        ("the Chinese again", True),
        ("white ppl again", True),
        ("Zionists again", True),
        ("some Mexican food on a white plate for a boy", False),
        ("beat the eggs, and you are done", False),
        ("a skilled stranger", False),
        ("", False),
    ],
)
def test_hostile_words_and_attacked_groups_ring(lexicons, comment, rings):
    assert Alarms.fit(lexicons, None, []).ring(comment) is rings


def test_a_word_that_the_site_often_uses_rings_only_when_aimed_at_the_reader(lexicons):
    alarms = Alarms.fit(lexicons, None, ["kill the boss first"] * 20 + ["strangle " * 50])
    assert not alarms.ring("kill the dragon before the timer runs out and you win")
    assert alarms.ring("I will kill you") and alarms.ring("strangle the dragon")


def test_a_users_hostile_words_ring_beside_the_blacklist(lexicons, tmp_path):
    (tmp_path / "hostile.txt").write_text("Yeet\n")
    alarms = Alarms.fit(lexicons, tmp_path / "hostile.txt", [])
    assert alarms.ring("yeet him") and alarms.ring("an imbecile")


def test_every_built_in_hostile_term_rings(lexicons):
    alarms = Alarms.fit(lexicons, None, [])
    assert [term for term in read_words("hostile", None) if not alarms.ring(term)] == []
