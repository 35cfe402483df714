"""The shape of the settings. Their values and meanings are in `conf/default.yaml`."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)

from aggrexp.errors import AggrexpError, unknown_name
from aggrexp.paths import shipped

MAX_SETTINGS_BYTES = 1_000_000  # far above any real settings, and YAML is slow to parse
SHORT_ENCODER_NAMES = ("minilm", "toxic-bert", "toxic-bert-full", "multilingual-minilm")
"""These are never taken for folders."""
# The separator before the next `key=`. The commas inside a value such as `a,b` do not match.
_NEXT_KEY = re.compile(r"[;,\s]+(?=[a-z_][\w.]*=)")


def _as_list(value: object) -> object:
    """Take `a,b` and a lone `a` for lists, as people type them after `--set`."""
    if isinstance(value, str):
        return [name.strip() for name in value.split(",") if name.strip()]
    return value


def _language_code(value: object) -> object:
    """YAML reads `no`, the code of Norwegian, as false."""
    return "no" if value is False else str(value).strip().lower()


def _distinct(names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(names))


Names = Annotated[tuple[str, ...], BeforeValidator(_as_list), AfterValidator(_distinct)]
StudyNames = Annotated[tuple[Literal["subsets", "preprocessings"], ...], BeforeValidator(_as_list)]
Share = Annotated[float, Field(gt=0, le=1)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class LexiconSettings(Section):
    blacklist: Path | None
    allowed: Path | None
    polite: Path | None
    subjectivity: Path | None
    slang: Path | None
    calm: Path | None
    hostile: Path | None


class TextSettings(Section):
    spacy_model: str
    dictionary: Literal["auto", "enchant", "spylls"]
    lexicons: LexiconSettings


class SubsetSettings(Section):
    rankings: Names
    classifiers: Annotated[Names, Field(min_length=1)]
    step: PositiveInt
    solver: Literal["fast", "exact"]
    tuner: Literal["tpe", "grid"]
    trials: PositiveInt
    landmarks: PositiveInt
    test_every_run: bool


class PreprocessingSettings(Section):
    search: Literal["guided", "all"]
    names: Names
    classifiers: Annotated[Names, Field(min_length=1)]
    lowercase: bool
    balance: Literal["smote", "weights", "none"]
    tuned: NonNegativeInt
    trials: PositiveInt


class FinalSettings(Section):
    fusion: bool
    encoders: Names
    fine_tune: bool
    teaching: bool
    cascade_loss: Annotated[float, Field(ge=0, le=1)]
    trials: PositiveInt
    exact_max_rows: PositiveInt
    precision: Share | None
    recall: Share | None
    max_latency_ms: PositiveFloat | None

    @model_validator(mode="after")
    def _one_target(self) -> Self:
        if self.precision and self.recall:
            raise ValueError("one threshold can promise a precision or a recall, so set only one")
        return self

    def without_target(self) -> Self:
        """With the threshold set for the best F1."""
        return self.model_copy(update={"precision": None, "recall": None})


class NeuralSettings(Section):
    epochs: PositiveInt
    patience: PositiveInt
    transformer: str
    transformer_epochs: PositiveInt
    fine_tune_layers: PositiveInt | None
    fine_tune_epochs: PositiveInt | None


class EnergySettings(Section):
    watts: PositiveFloat
    grams_co2_per_kwh: PositiveFloat


class Settings(Section):
    seed: Annotated[int, Field(ge=0, lt=2**31)]  # some libraries take only a 32-bit signed seed
    jobs: Annotated[int, Field(ge=-1)]
    folds: Annotated[int, Field(ge=2)]
    studies: StudyNames
    max_rows: Annotated[int, Field(ge=100)]
    time_budget_s: PositiveFloat | None
    scheduler: str | None
    report: bool
    language: Annotated[
        str, BeforeValidator(_language_code), Field(pattern="^(auto|mixed|[a-z]{2})$")
    ]
    checks: Path | None
    text: TextSettings
    subsets: SubsetSettings
    preprocessings: PreprocessingSettings
    finals: FinalSettings
    neural: NeuralSettings
    energy: EnergySettings

    def decisive(self) -> dict[str, Any]:
        """The settings that a search's results depend on, in plain values."""
        return {name: value for name, value in self.recorded().items() if name != "checks"}

    def recorded(self) -> dict[str, Any]:
        """Those that a run keeps, for a later `train` to take over."""
        return self.model_dump(mode="json", exclude={"jobs", "scheduler", "report"})


def load_settings(
    config: str | Path | None = None,
    overrides: Mapping[str, Any] | None = None,
    start: Mapping[str, Any] | None = None,
) -> Settings:
    """The defaults, then a run's stored settings, then a preset or a file, then overrides."""
    values = _read(shipped("conf") / "default.yaml")
    _merge(values, start or {}, relative_to=Path.cwd())
    if config:
        file = _locate(config)
        _merge(values, _read(file), relative_to=file.parent)
    _merge(values, overrides or {}, relative_to=Path.cwd())
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        name = ".".join(part for part in fault["loc"] if isinstance(part, str))
        given = "" if isinstance(fault["input"], dict) else f" to {fault['input']!r}"
        raise AggrexpError(f"Cannot set {name}{given}: {fault['msg']}.") from error


def parse_overrides(assignments: Iterable[str]) -> dict[str, Any]:
    """Read `KEY=VALUE` pairs; a value is YAML. One string may hold several, as `-P set=` does."""
    overrides = {}
    separate = [part for text in assignments for part in _NEXT_KEY.split(text) if part]
    for assignment in separate:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise AggrexpError(f"--set takes KEY=VALUE, such as folds=10; got {assignment!r}.")
        overrides[key.strip()] = _parse(value, f"The value of {key}")
    return overrides


def _locate(config: str | Path) -> Path:
    presets = {file.stem: file for file in sorted(shipped("conf").glob("*.yaml"))}
    file = presets.get(str(config), Path(config).expanduser().resolve())
    if not file.is_file():
        raise AggrexpError(
            f"{str(config)!r} is neither a preset ({', '.join(presets)}) nor a file ({file})."
        )
    return file


def _read(file: Path) -> dict[str, Any]:
    if file.stat().st_size > MAX_SETTINGS_BYTES:
        raise AggrexpError(f"{file} is over 1 MB, too large for settings. Is it the corpus?")
    values = _parse(file.read_bytes(), str(file)) or {}
    if not isinstance(values, dict):
        raise AggrexpError(f"{file} must hold settings as `name: value` lines.")
    return values


def _parse(source: str | bytes, where: str) -> Any:
    try:
        return yaml.safe_load(source)
    except yaml.YAMLError as error:
        cause = " ".join(str(error).split())
        raise AggrexpError(f"{where} is not plain YAML in UTF-8: {cause}") from error


def _merge(
    values: dict[str, Any], changes: Mapping[str, Any], relative_to: Path, prefix: str = ""
) -> None:
    """Put `changes` into `values`, in place. A key is nested, or dotted as in `finals.trials`.

    Paths are taken from `relative_to`. `prefix` is the dotted path to `values`.
    """
    for dotted, change in changes.items():
        key, _, rest = str(dotted).partition(".")
        if key not in values:
            raise unknown_name("setting", prefix + key, (prefix + name for name in values))
        if rest:
            change = {rest: change}
        if isinstance(values[key], dict) and isinstance(change, Mapping | None):
            _merge(values[key], change or {}, relative_to, f"{prefix}{key}.")
        else:
            values[key] = _with_full_paths(prefix + key, change, relative_to)


def _with_full_paths(setting: str, value: Any, relative_to: Path) -> Any:
    is_file = setting == "checks" or setting.startswith("text.lexicons.")
    if is_file and isinstance(value, str | Path):
        return relative_to / Path(value).expanduser() if value else None
    if setting == "neural.transformer":
        return _folder_or_name(value, relative_to)
    if setting == "finals.encoders":
        names = [value] if isinstance(value, Path) else _as_list(value)
        if isinstance(names, list | tuple):
            return [_folder_or_name(name, relative_to) for name in names]
    return value


def _folder_or_name(encoder: Any, relative_to: Path) -> Any:
    """`org/model` is a name on Hugging Face, unless there is such a folder."""
    if not isinstance(encoder, str | Path) or encoder in ("", *SHORT_ENCODER_NAMES):
        return encoder
    folder = relative_to / Path(encoder).expanduser()
    is_folder = isinstance(encoder, Path) or encoder.startswith(".") or folder.is_dir()
    return str(folder) if is_folder else encoder
