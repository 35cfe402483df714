import importlib.util
import shlex
import sys

import pytest
import yaml
from support import ROOT, all_runs, command, comments, finish, free_port, spawn

from aggrexp.cli.arguments import build_parser


@pytest.mark.parametrize(
    ("arguments", "way_out"),
    [
        ("select absent.csv", "{project}/absent.csv"),
        ("select c.csv --text bodyy", "'text'"),
        ("select c.csv --config qiuck", "quick, thesis"),
        ("select c.csv --set fold=3", "folds"),
        ("select c.csv --set folds", "KEY=VALUE"),
        ("select c.csv --set folds=50", "need"),
        ("select c.csv --set preprocessings.classifiers=svm", "linear_svm"),
        ("select c.csv --set subsets.rankings=anova", "t-test"),
        ("select c.csv --set preprocessings.names=WORD", "TOKSTOP"),
        ("select c.csv --set text.lexicons.polite=absent.txt", "absent.txt"),
        ("select c.csv --set text.spacy_model=absent", "text.spacy_model"),
        ("select c.csv --colour", "--help"),
        ("featurize c.csv --out f.docx", ".parquet"),
        ("featurize c.csv --out c.csv", "another file"),
        ("train --run 123", "Run ID"),
        ("train c.csv --name a@b", "--name"),
        ("promote absent 1", "Unknown model"),
        ("predict", "--file"),
        ("predict hello", "aggrexp train"),
        ("predict hello --model models:/absent@champion", "champions are: none"),
        ("predict hello --model absent", "models:/"),
        ("evaluate c.csv --by topic", "'label'"),
    ],
)
def test_a_mistake_exits_2_with_one_message_and_logs_nothing(project, arguments, way_out):
    comments(60).to_csv("c.csv", index=False)
    code, out, err = command(*arguments.split())
    assert (code, out, err.count("Error:")) == (2, "", 1)
    assert way_out.format(project=project) in err.partition("Error:")[2]
    assert not all_runs()


@pytest.mark.parametrize("store", ["http://ann:s3cret@127.0.0.1:{port}", "file://{project}/old"])
def test_a_store_that_is_down_or_has_no_registry_is_refused(project, monkeypatch, store):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", store.format(port=free_port(), project=project))
    code, _, err = command("select")
    assert code == 2 and "MLFLOW_TRACKING_URI" in err and "s3cret" not in err


@pytest.mark.parametrize(
    ("flag", "extra"),
    [("--config=best", "neural"), ("--set=preprocessings.classifiers=cnn1", "neural"),
     ("--set=scheduler=tcp://127.0.0.1:1", "dask")],
)  # fmt: skip
def test_a_missing_extra_gives_the_install_command(project, monkeypatch, flag, extra):
    find = importlib.util.find_spec
    absent = ("torch", "distributed")
    monkeypatch.setattr(importlib.util, "find_spec", lambda n: None if n in absent else find(n))
    code, _, err = command("select", flag)
    assert code == 2 and f'pip install -c requirements.txt -e ".[{extra}]"' in err


def test_help_and_the_import_load_nothing_heavy():
    code = "import sys, aggrexp.cli; aggrexp.cli.arguments.build_parser(); print(*sys.modules)"
    loaded = set(finish(spawn(sys.executable, "-c", code)).split())
    assert not loaded & {"numpy", "pandas", "mlflow", "spacy", "pydantic"}


def test_under_mlflow_run_a_flag_is_also_named_as_a_parameter(project, monkeypatch):
    comments(60).assign(label=["kept", "removed"] * 30).to_csv("c.csv", index=False)
    assert "-P" not in command("select", "c.csv")[2]
    monkeypatch.setenv("MLFLOW_RUN_ID", "opened")
    assert "-P positive=" in command("select", "c.csv")[2]


@pytest.mark.parametrize("values", ["-1", "-1,-2,-3", "-0.5"])
def test_a_label_value_may_start_with_a_minus(values):
    parsed = build_parser().parse_args(
        ["select", "--positive", values, "--ignore", values, "c.csv"]
    )
    assert (parsed.positive, parsed.ignore, parsed.corpus) == (values, values, "c.csv")


@pytest.mark.parametrize("entry", ["featurize", "select", "train"])
@pytest.mark.parametrize("given", [{}, {"ignore": "-1,-2", "name": "my model", "promote": "true"}])
def test_the_project_passes_each_of_its_parameters(entry, given):
    entry_point = yaml.safe_load((ROOT / "MLproject").read_bytes())["entry_points"][entry]
    values = {name: given.get(name, "") for name in entry_point["parameters"]}
    line = entry_point["command"].format(**{k: shlex.quote(v) for k, v in values.items()})
    parsed = vars(build_parser().parse_args(shlex.split(line)[2:]))
    assert parsed["ignore"] == given.get("ignore", "")
    if entry == "train":
        assert (parsed["name"], parsed["promote"]) == (given.get("name", ""), bool(given))
