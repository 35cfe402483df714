import stat
from functools import partial

import openpyxl
import pandas as pd
import pytest

from aggrexp.corpus.outputs import is_feature_table, is_predictions
from aggrexp.errors import AggrexpError
from aggrexp.tables import write
from aggrexp.tables.write import write_table

SUFFIXES = [".csv", ".tsv", ".jsonl", ".parquet", ".xlsx"]
SCORED = pd.DataFrame(
    {
        "text": pd.Series(['a,\r"b', "=\0", "\ud83d"], dtype=object),
        "aggressive": [True, False, False],
        "probability": [1.0, 0.25, 1e-9],
    }
)
FEATURES = pd.DataFrame({"fa": [0.5], "fb": [1.0], "label": [1], "group": ["a"]})
has_features = partial(is_feature_table, names=["fa", "fb"])


def check_writable(file, inputs=(), is_own=is_predictions):
    write.check_writable(file, inputs, is_own)


def written(table, file):
    write_table([table], file)
    return file


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_command_replaces_its_own_output_and_no_other(tmp_path, suffix):
    scores = written(SCORED.assign(explanation=""), tmp_path / f"scores{suffix}")
    features = written(FEATURES, tmp_path / f"features{suffix}")
    check_writable(scores, [None, "dataframe"])
    check_writable(features, [scores], has_features)
    with pytest.raises(AggrexpError, match="your own work"):
        check_writable(features)
    with pytest.raises(AggrexpError, match="your own work"):
        check_writable(scores, [], has_features)


@pytest.mark.parametrize(
    "table",
    [
        SCORED[["text", "aggressive"]],
        SCORED.assign(label=1),
        SCORED.assign(aggressive=[True, False, True]),
        SCORED.assign(aggressive=[1, 0, 0]),
        SCORED.assign(really_aggressive=[True, True, False]),
        SCORED.assign(action=["banned", "", ""]),
        SCORED.assign(note=["check", "", ""], explanation=""),
        SCORED.assign(insult=[1, 0, 0]),
    ],
    ids=[
        "a corpus",
        "a column added",
        "a verdict corrected",
        "votes",
        "a second verdict",
        "what was done",
        "a column put in",
        "a label",
    ],
)
def test_a_table_with_a_users_work_is_kept(tmp_path, table):
    with pytest.raises(AggrexpError, match="your own work"):
        check_writable(written(table, tmp_path / "a.csv"))


@pytest.mark.parametrize("prefix", ["", "pretrained_", "predicted_"])
def test_the_scores_of_a_policy_and_of_the_pretrained_detector_are_replaced(tmp_path, prefix):
    acted = SCORED.assign(action=["hide", "review", "publish"])
    heads = SCORED.assign(predicted_toxic=0.5, identity_hate=0.25)
    for table in (acted, heads):
        if prefix:
            table = table.rename(columns=lambda name: prefix + name.removeprefix("predicted_"))
        check_writable(written(table, tmp_path / "a.csv"))


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_an_unreadable_file_is_kept_and_an_empty_one_is_not(tmp_path, suffix):
    (file := tmp_path / f"a{suffix}").touch()
    check_writable(file)
    file.write_bytes(b"\xff\xfe\0notes")
    with pytest.raises(AggrexpError, match="your own work"):
        check_writable(file)


def test_a_workbook_that_gained_a_sheet_is_kept(tmp_path):
    book = openpyxl.load_workbook(file := written(SCORED, tmp_path / "a.xlsx"))
    book.create_sheet("notes")
    book.save(file)
    with pytest.raises(AggrexpError, match="your own work"):
        check_writable(file)


def test_an_input_is_kept_under_any_name(tmp_path):
    file = written(SCORED, tmp_path / "a.csv")
    (tmp_path / "link.csv").symlink_to(file)
    (tmp_path / "hard.csv").hardlink_to(file)
    for name in ("a.csv", "link.csv", "hard.csv", f"../{tmp_path.name}/a.csv"):
        with pytest.raises(AggrexpError, match="which this command reads"):
            check_writable(tmp_path / name, [file])


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_rerun_keeps_the_mode_and_the_link(tmp_path, suffix):
    file = written(SCORED[:1], tmp_path / f"a{suffix}")
    file.chmod(0o640)
    before = file.read_bytes()
    (link := tmp_path / f"latest{suffix}").symlink_to(file)
    write_table([SCORED], link)
    assert link.is_symlink()
    assert file.read_bytes() != before
    assert stat.S_IMODE(file.stat().st_mode) == 0o640
