"""The base class and argument helpers of the management commands."""

import os
import sys
from argparse import ArgumentTypeError
from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from foundation.errors import UserError
from foundation.options.flags import require_path
from foundation.options.messages import for_command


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


def ask_yes_no(question: str) -> bool:
    """Ask a yes or no question. Without a terminal, the answer is no."""
    try:
        return sys.stdin.isatty() and input(f"{question} [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        return False


def confirm_deletion(question: str) -> None:
    """Ask only on a terminal. A script is taken to mean it."""
    if sys.stdin.isatty() and not ask_yes_no(question):
        raise UserError("Nothing was deleted.")


def path(text: str) -> Path:
    """An argument type."""
    return Path(os.path.expanduser(require_path(text)))  # noqa: PTH111 (Path's fails on "~notes")
