"""The command line: arguments in, results out."""

from aggrexp.cli.main import main

__all__ = ["main"]
