from hypothesis import given
from hypothesis import strategies as st

from aggrexp.batching import even_parts
from aggrexp.encoders.windows import equal_length_batches, packed


@given(st.integers(0, 300), st.integers(1, 70))
def test_windows_are_even_and_cover_everything(length, size):
    parts = even_parts(list(range(length)), size)
    assert [number for part in parts for number in part] == list(range(length))
    assert max(map(len, parts)) <= min(size, min(map(len, parts)) + 1)


def test_sequences_lie_end_to_end_and_each_counts_its_own_places():
    inputs = {name: array.tolist() for name, array in packed([[7, 8], [4, 5, 6]]).items()}
    assert inputs == {"ids": [[7, 8, 4, 5, 6]], "places": [[0, 1, 0, 1, 2]], "lengths": [2, 3]}


def test_batches_need_no_padding():
    assert list(equal_length_batches([2, 9, 2, 2], tokens=4)) == [[0, 2], [3], [1]]
