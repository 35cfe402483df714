import pytest

from aggrexp.text.pieces import MAX_PIECE, MAX_RUN, pieces


def test_white_space_becomes_single_spaces():
    assert list(pieces(" a\n\nb\u00a0\tc ")) == ["a b c"]
    assert list(pieces(" \n")) == []


def test_cuts_fall_at_sentence_ends():
    parts = list(pieces("The kettle is on the stove. " * 400))
    assert len(parts) > 1
    assert all(part.endswith("stove.") for part in parts)


@pytest.mark.parametrize("unit", ["!", "a", "a ", ". ", "(?", "x" * MAX_RUN + " ", "😀"])
def test_pieces_are_bounded_and_lose_nothing(unit):
    comment = unit * (100_000 // len(unit))
    parts = list(pieces(comment))
    words = " ".join(parts).split()
    assert max(map(len, parts)) <= MAX_PIECE
    assert max(map(len, words)) <= MAX_RUN
    assert "".join(words) == comment.replace(" ", "")
