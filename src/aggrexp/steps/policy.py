"""`policy`: the thresholds for hiding, reviewing and publishing, and what they would do."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from aggrexp.corpus.columns import Flag
from aggrexp.errors import AggrexpError
from aggrexp.models.detector import Detector
from aggrexp.models.policy import Policy, percent
from aggrexp.paths import check_replaceable, replacing
from aggrexp.progress import log
from aggrexp.report.policy import with_policy_section
from aggrexp.search.forecast import Forecast
from aggrexp.search.shares import Estimate
from aggrexp.search.thresholds import find_policy, stored_scores
from aggrexp.search.traffic import Traffic, read_traffic
from aggrexp.steps.predict import LoadedModel, find_model

USUAL_COUNT = 1000
"""Without `per_day`, counts are for this many comments."""

Interval = dict[str, float]
"""`value`, and the `low` and `high` of its 95% interval."""


@dataclass(frozen=True)
class PolicyResult:
    model: dict[str, Any]
    """After `register`, the version that has this policy."""
    previous: int | None
    """The version from which a new one was registered."""
    policy: dict[str, Any]
    base_rate: dict[str, Any]
    precision: Interval | None
    recall: Interval
    shares: dict[str, Interval]
    per_day: dict[str, Interval] | None
    supported: dict[str, float]
    shortfalls: list[str]
    traffic: dict[str, Any] | None
    plot: str | None


def policy(
    hide_precision: float,
    review_recall: float,
    *,
    base_rate: float | None = None,
    per_day: int | None = None,
    traffic: str | Path | None = None,
    model: str | Path | None = None,
    register: bool = False,
    out: str | Path | None = None,
    text: Flag = None,
    encoding: str | None = None,
) -> PolicyResult:
    """Find the thresholds for `hide`, `review` and `publish`. Nothing is fitted.

    Args:
        hide_precision: The share of hidden comments that must be aggressive.
        review_recall: The share of aggressive comments that must be hidden or reviewed.
        base_rate: The share of your comments that is aggressive. By default it is estimated from
            `traffic`, or else is that of the model's policy, or else that of its corpus.
        per_day: The number of comments a day, to have counts as well as shares.
        traffic: A file of unlabelled comments, as they arrive.
        model: As for `load_model`.
        register: Register a version that also returns `action`. It takes the model's place as
            champion or challenger.
        out: A PNG file for the plot.
        text, encoding: How to read `traffic`; as for `load_corpus`.

    Returns:
        The fields of `policy --json`.

    Example:
        >>> found = aggrexp.policy(0.9, 0.8, base_rate=0.2, register=True)
        >>> found.recall["low"] >= 0.8, found.model["alias"]
        (True, 'champion')
        >>> list(aggrexp.load_model().predict(["Nobody asked you."]))
        ['aggressive', 'probability', 'action']
    """
    _check_numbers(hide_precision, review_recall, base_rate, per_day)
    plot_file = _checked_plot(out, traffic)
    loaded = find_model(model, in_place=True)
    detector, rows = loaded.detector, stored_scores(loaded.detector)
    if register and loaded.version is None:
        raise AggrexpError(
            f"--register adds a version to a registered model, and {loaded.uri} names none. "
            "Give --model as models:/NAME@champion or models:/NAME/VERSION."
        )
    seen = read_traffic(detector, traffic, text, encoding) if traffic else None
    rate, source = _base_rate(base_rate, seen, detector)
    found = find_policy(detector, hide_precision, review_recall, float(rate.value))
    chosen = found.policy.changed(shares=seen.shares(found.policy)) if seen else found.policy
    for shortfall in found.shortfalls:
        log.warning("%s", shortfall)

    forecast = Forecast(rows, rate)
    plot = _plot(forecast, chosen, per_day) if out or register else b""
    if plot_file:
        with replacing(plot_file) as draft:
            draft.write_bytes(plot)
    is_new = register and chosen != detector.policy
    (precision, recall), shares = forecast.rates(chosen), forecast.shares(chosen)
    return PolicyResult(
        model=_register(loaded, replace(detector, policy=chosen), plot) if is_new else loaded.facts,
        previous=loaded.version if is_new else None,
        policy=chosen.model_dump(),
        base_rate=rate.plain() | {"source": source},
        precision=precision.plain() if precision else None,
        recall=recall.plain(),
        shares={name: share.plain() for name, share in shares.items()},
        per_day={name: share.plain(per_day) for name, share in shares.items()} if per_day else None,
        supported=found.supported,
        shortfalls=found.shortfalls,
        traffic=seen.facts(chosen, detector.policy) if seen else None,
        plot=str(plot_file.resolve()) if plot_file else None,
    )


def _check_numbers(
    precision: float, recall: float, base_rate: float | None, per_day: int | None
) -> None:
    for flag, share in (("--hide-precision", precision), ("--review-recall", recall)):
        if not 0 < share <= 1:
            raise AggrexpError(f"{flag} is a share from 0 to 1, such as 0.9, not {share:g}.")
    if base_rate is not None and not 0 < base_rate < 1:
        raise AggrexpError(
            f"--base-rate is a share between 0 and 1, such as 0.05 for 5%, not {base_rate:g}."
        )
    if per_day is not None and per_day < 1:
        raise AggrexpError(f"--per-day is a number of comments, such as 5000, not {per_day}.")


def _checked_plot(out: str | Path | None, traffic: str | Path | None) -> Path | None:
    if not out:
        return None
    from aggrexp.report.figures.policy import is_policy_plot

    file = Path(out).expanduser()
    if file.suffix.lower() != ".png":
        raise AggrexpError(f"The plot is a PNG, so --out must end in .png, unlike {file.name}.")
    check_replaceable(file, [traffic], is_policy_plot)
    return file


def _plot(forecast: Forecast, chosen: Policy, per_day: int | None) -> bytes:
    from aggrexp.report.figures.policy import draw_policy  # Importing it takes two seconds.

    period = "a day" if per_day else f"of {USUAL_COUNT:,}"
    return draw_policy(forecast, chosen, per_day or USUAL_COUNT, period)


def _base_rate(
    given: float | None, seen: Traffic | None, detector: Detector
) -> tuple[Estimate, str]:
    """The base rate to set the policy for, and where it comes from."""
    if given:
        if seen and not seen.base_rate.low <= given <= seen.base_rate.high:
            estimate = percent(seen.base_rate.value)
            log.warning("--base-rate is %s, but the traffic suggests %s.", percent(given), estimate)
        return Estimate.exactly(given), "given"
    if seen:
        value, low, high = seen.base_rate
        if not 0 < value < 1:
            raise AggrexpError(
                f"This model cannot tell the base rate of these {len(seen.log_odds):,} comments: "
                f"it may be from {percent(low)} to {percent(high)}. Give --base-rate as well, "
                "such as the share of aggressive ones in a random sample that you have read."
            )
        return seen.base_rate, "traffic"
    if detector.policy:
        return Estimate.exactly(detector.policy.base_rate), "policy"
    return Estimate.exactly(float(stored_scores(detector).labels.mean())), "corpus"


def _register(source: LoadedModel, detector: Detector, plot: bytes) -> dict[str, Any]:
    from aggrexp.tracking.policies import register_policy  # A model's folder needs no MLflow.

    assert source.version
    amend_card = partial(with_policy_section, detector=detector)
    return register_policy(source.name, source.version, detector, amend_card, plot)
