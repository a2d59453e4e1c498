"""Helpers for tests of running analyses, and a small kind that takes every shape of setting."""

from dataclasses import replace
from types import SimpleNamespace
from typing import Literal

import pandas as pd
from django.core.files.base import ContentFile
from pydantic import Field

from analysis import figures, kinds
from analysis.datasets import sources
from analysis.interface import LABELLING, Column, Kind, Role, Source, StudyOrFile
from analysis.results import (
    DisplayTable,
    FigureSpec,
    Result,
    Review,
    Suggestion,
    TooLittleDataError,
    decimal,
)
from analysis.web import uploads
from foundation import jobs
from foundation.accounts import researchers
from foundation.options import Options
from foundation.options.messages import mention

HEIGHTS = "name,height,weight\nash,1.5,10\nbox,2.5,20\nelm,,30\n"
RATINGS = "face,coder,gender\n1,a,female\n1,b,female\n2,a,male\n2,b,male\n3,a,male\n3,b,female\n"
GROUPS = ["Trees, tall", "Shrubs"]
MATCH_ROLES = {"name": Role("", ["name"]), "group": Role("", ["group"])}


def work():
    """Do what a worker would, until no job is due."""
    while job := jobs.claim():
        jobs.run(job)


def upload(text, name="table.csv", project=None):
    return uploads.add(project or researchers.default_project(), ContentFile(text.encode(), name))


class MeanOptions(Options):
    scale: float = Field(default=1, gt=0, description="Multiplies the mean by up to 100%.")
    draw: bool = Field(default=False, description="Draw it.")
    note: bool = Field(default=True, description="Add a note.")
    places: Literal[1, 2] = Field(default=1, description="Decimal places.")
    between: tuple[float, float] | None = Field(default=None, description="A range.")
    words: list[str] = Field(default=[], description="Any words.")
    by: Column | None = Field(default=None, description="One column.")
    controls: list[Column] = Field(default=[], description="Several columns.")
    matches: Source | None = Field(default=None, description="Confirmed groups.")
    more: list[StudyOrFile] = Field(default=[], description="Further tables.")


def _mean(data, options):
    column = data.require("value")
    data.drop(data.numbers(column).isna(), "no value")
    if len(data.frame) < 2:
        raise TooLittleDataError("A mean needs two values.")
    values = data.numbers(column)
    mean = values.mean() * options.scale
    confirmed = {}
    if options.matches:
        decided = sources.read_further(data, options.matches, MATCH_ROLES).frame.to_numpy().tolist()
        confirmed = {name: group for name, group, *rest in decided if rest[:1] in ([], ["yes"])}
    names = data.frame.iloc[:, 0].tolist()
    rows = [Suggestion(n, confirmed.get(n, GROUPS[0]), n in confirmed) for n in names]
    return Result(
        f"The mean is {decimal(mean, options.places)}.",
        {
            "mean": mean,
            "skew": values[:2].skew(),
            "confirmed": confirmed,
            "more": [
                len(sources.read_further(data, source, {}, "labels").frame)
                for source in options.more
            ],
            "settings": options.model_dump(exclude={"matches", "more"}),
        },
        [DisplayTable(["Of", "Mean"], [[column, decimal(mean)]], "The mean")],
        [f"Try {mention('scale')}."] if options.note else [],
        {"mean": FigureSpec("The values.", lambda: _plot(values))} if options.draw else {},
        {"values": pd.DataFrame({"name": names, "value": values.to_numpy()})},
        Review("matches", "Confirm the groups", ("name", "group"), {"": GROUPS}, rows),
    )


def _plot(values):
    figure = figures.new(2, 1)
    figure.subplots().set(title="$5 to $\\10", ylim=(0, values.max()))
    return figure


class _Mean(Kind):
    code = SimpleNamespace(run=_mean)


MEAN = _Mean(
    title="Mean",
    purpose="The mean of a column.",
    roles={"value": Role("what is averaged", ["height", "age_bin"])},
    options=MeanOptions,
    studies={LABELLING: "labels"},
    name="mean",
)


def install_mean(monkeypatch, **changes):
    kind = replace(MEAN, **changes)
    monkeypatch.setitem(kinds.all_kinds(), kind.name, kind)
    return kind
