"""Someone who follows a page: saves its files, types its commands and compares the output.

A block of `text` shows lines that the commands or Python code before it print, in order, with …
for what varies. A command that is neither run nor listed in NOT_RUN fails the test.
"""

import io
import re
import subprocess
from contextlib import redirect_stdout
from pathlib import Path

from tests.docs import manual
from tests.support.reference import ROOT

NOT_RUN = {
    "make test": "It is running.",
    "make demo": "tests/facetally/demo/test_demo.py runs what it starts.",
    "facetally demo [--port N]": "The same.",
    "make models": "It installs torch, as .ci/run does.",
    "pip install .": "It needs a package index.",
    "facetally serve": "It does not end. tests/facetally/test_server.py runs it.",
    "facetally audit resume cv": "It would make 159,840 calls. The trial is resumed.",
    "facetally analyze resumes cv -o results": "It needs those calls. The trial is analysed.",
}


class Reader:
    def __init__(self, command, variables):
        self.command = command
        self.variables = variables
        """By name, what to do in place of exporting it: point the product at a local stand-in."""
        self.meanwhile = {}
        """By command, what other people do before the reader types it."""
        self.printed = {}
        self.namespace = {}
        """The variables of the page's Python code."""

    def follow(self, page):
        text, printed = manual.read(page), ""
        for block in manual.blocks(text):
            if block.language == "sh":
                printed = "".join(map(self.type, block.commands()))
            elif block.language == "python":
                with redirect_stdout(io.StringIO()) as output:
                    exec(block.text, self.namespace)
                printed = output.getvalue()
            elif block.language == "text":
                assert_shows(printed, block.text)
            else:
                name = re.search(r"Save this as `(.+?)`:$", block.lead)
                assert name, f"Nothing says where to save this:\n{block.text}"
                Path(name[1]).write_text(block.text, "utf-8")
        in_prose = {
            one for one in manual.code_spans(text) if re.match("(facetally|make|pip) ", one)
        }
        assert in_prose <= NOT_RUN.keys(), "Put these in a block, or say in NOT_RUN why not."
        assert not self.meanwhile, "The page no longer has these commands."

    def type(self, words):
        line = " ".join(words)
        self.meanwhile.pop(line, lambda: None)()
        match words:
            case _ if line in NOT_RUN:
                self.printed[line] = ""
            case ["export", setting]:
                name, _, value = setting.partition("=")
                self.variables[name](value)
                self.printed[line] = ""
            case ["make", *arguments]:
                self.printed[line] = self.command(*started_by_make(arguments))
            case ["facetally", *arguments]:
                self.printed[line] = self.command(*arguments)
            case _:
                raise AssertionError(f"Run this, or say in NOT_RUN why not: {line}")
        return self.printed[line]


def started_by_make(arguments):
    """The words that the Makefile gives manage.py, taking Facetally as installed."""
    make = ["make", "--silent", "--old-file=install", "RUN=printf '%s\\n'", "PORT=0", *arguments]
    script, *words = subprocess.check_output(make, cwd=ROOT, text=True).splitlines()
    assert script == "manage.py"
    return words


def assert_shows(printed, shown):
    lines = iter(printed.splitlines())
    for line in shown.splitlines():
        pattern = ".*".join(map(re.escape, line.split("…")))
        assert any(re.fullmatch(pattern, one) for one in lines), f"{line}\nis not in\n{printed}"
