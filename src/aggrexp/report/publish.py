"""Puts the findings where people will look: on the parent run."""

from aggrexp.report.findings import Findings
from aggrexp.report.summary import summarize, train_command
from aggrexp.tracking.runs import RunLog
from aggrexp.workers import Workers


def publish(run: RunLog, findings: Findings, workers: Workers, report: bool) -> list[str]:
    """Log the tables and the summary, and return the summary."""
    summary = summarize(findings)
    run.log_files(findings.files())
    run.describe("\n\n".join([*summary, f"Register it with `{train_command(findings)}`."]))
    return summary
