"""The manual names only commands and flags that exist, and every key of a study's document."""

import argparse
import re
from functools import cache
from typing import get_args

import pytest
from django.core.management import get_commands, load_command_class
from pydantic import BaseModel

from analysis import kinds
from annotation.scheme import LabellingDocument
from experiments import questions
from experiments.protocol import ExperimentDocument
from facetally.cli import COMMANDS
from tests.docs import manual

FLAG = re.compile(r"(?<![\w-])--?[a-z][\w-]*")
BENCHMARKS_FLAGS = {"--keep", "--arrivals"}


@cache
def parser_of(command):
    return load_command_class(get_commands()[command], command).create_parser("facetally", command)


def actions_of(parser):
    groups = [one for one in parser._actions if isinstance(one, argparse._SubParsersAction)]
    return groups[0].choices if groups else {}


def flags_of(parser):
    """Its own, and those of all its actions."""
    return set(parser._option_string_actions).union(*map(flags_of, actions_of(parser).values()))


def unknown_in(line):
    """The words that `facetally` would not know. One in capitals stands for any."""
    command, *rest = line.split()[1:]
    if command == "--help":
        return []
    if command not in get_commands():
        return [command]
    parser = parser_of(command)
    if (actions := actions_of(parser)) and rest and rest[0][0].islower():
        if rest[0] not in actions:
            return rest[:1]
        parser = actions[rest[0]]
    return [flag for flag in FLAG.findall(" ".join(rest)) if flag not in flags_of(parser)]


def command_lines(text):
    typed = [" ".join(words) for block in manual.blocks(text) for words in block.commands()]
    parts = [part.strip() for line in typed for part in line.split("&&")]
    started = r"(?:\w+=\S+ |docker compose exec web )*(facetally .+)"
    found = [re.fullmatch(started, part) for part in parts + manual.code_spans(text)]
    return [one[1] for one in found if one]


@pytest.mark.parametrize(
    ("line", "unknown"),
    [
        ("facetally study create NAME --design custom [--pilot]", []),
        ("facetally studies list", ["studies"]),
        ("facetally study begin NAME", ["begin"]),
        ("facetally study open NAME --pilot", ["--pilot"]),
    ],
)
def test_a_wrong_command_would_be_found(line, unknown):
    assert command_lines(f"Run `{line}`.") == command_lines(f"```sh\n{line}\n```") == [line]
    assert unknown_in(line) == unknown


@pytest.mark.parametrize("page", manual.PAGES, ids=manual.name_of)
def test_commands_and_flags_exist(page):
    text = manual.read(page)
    assert {line: words for line in command_lines(text) if (words := unknown_in(line))} == {}
    known = BENCHMARKS_FLAGS.union(*(flags_of(parser_of(name)) for name in COMMANDS))
    alone = [span for span in manual.code_spans(text) if span.startswith("--")]
    assert [flag for span in alone for flag in FLAG.findall(span) if flag not in known] == []


def test_every_command_and_kind_of_analysis_is_in_the_manual():
    lines = [line for page in manual.PAGES for line in command_lines(manual.read(page))]
    assert set(COMMANDS) - {line.split()[1] for line in lines} == set()
    assert kinds.all_kinds().keys() - manual.code_words(manual.read("docs/analysis.md")) == set()


def keys_of(annotation):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        for key, field in annotation.model_fields.items():
            yield key
            yield from keys_of(field.annotation)
    for part in get_args(annotation):
        yield from keys_of(part)


def test_every_key_of_a_study_is_described():
    sections = [LabellingDocument, ExperimentDocument, *vars(questions).values()]
    keys = {key for section in sections for key in keys_of(section)}
    assert {"quota", "finished_url", "rungs"} <= keys
    assert keys - manual.code_words(manual.read("docs/study-document.md")) == set()
