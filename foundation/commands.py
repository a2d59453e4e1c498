"""The base class and argument helpers of the management commands."""

import os
import sys
from argparse import ArgumentTypeError
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandParser
from tqdm import tqdm

from foundation.errors import UserError
from foundation.options.messages import for_command

Progress = Callable[..., None]
"""Told how many units are done, and of how many."""


def no_progress(*report: Any) -> None:
    """For callers that have nowhere to show it."""


class Command(BaseCommand):
    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--traceback",
        "--no-color",
        "--force-color",
    }

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except UserError as error:
            error.args = (for_command(str(error)),)
            raise

    def say(self, text: str = "") -> None:
        self.stdout.write(for_command(text) + "\n")
        self.stdout.flush()


def add_actions(parser: CommandParser) -> Callable[[str, str], Any]:
    """Give a command sub-commands; the one chosen arrives as the option `action`."""
    actions = parser.add_subparsers(dest="action", required=True)
    return lambda name, purpose: actions.add_parser(name, help=purpose, description=purpose)


def number_between(low: float, high: float, kind: type = int) -> Callable[[str], Any]:
    def parse(text: str) -> Any:
        try:
            if low <= kind(text) <= high:
                return kind(text)
        except ValueError:
            pass
        whole = "whole " if kind is int else ""
        raise ArgumentTypeError(f"'{text}' is not a {whole}number from {low} to {high}")

    return parse


def agreed(question: str) -> bool:
    """Ask a yes or no question. Without a terminal, the answer is no."""
    try:
        return sys.stdin.isatty() and input(f"{question} [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        return False


def confirm_deletion(question: str) -> None:
    """Ask only on a terminal. A script is taken to mean it."""
    if sys.stdin.isatty() and not agreed(question):
        raise UserError("Nothing was deleted.")


def path(text: str) -> Path:
    """An argument type. An unset shell variable must not be read as the current folder."""
    if not text.strip():
        raise ArgumentTypeError("the path is empty")
    return Path(os.path.expanduser(text))  # noqa: PTH111 (Path's own fails on "~notes")


@contextmanager
def progress_bar(title: str, unit: str, delay: float = 0) -> Iterator[Progress]:
    """Appears with the first report, which brings the total."""
    # A log file gets a line now and then, not ten a second.
    interval = 0.1 if sys.stderr.isatty() else 10
    bar = None
    with ExitStack() as stack:

        def show(*report: Any) -> None:
            nonlocal bar
            done, total = (*(n for n in report if not isinstance(n, str)), 0, 0)[:2]
            if bar is None:
                bar = tqdm(
                    desc=title, total=total, unit=f" {unit}", mininterval=interval, delay=delay
                )
                stack.enter_context(bar)
            bar.total = total or None
            bar.update(done - bar.n)

        yield show
