"""Run a kind of analysis on data frames, files or a study."""

import json
import re

import pandas as pd

from analysis import kinds, runner


def analysed(kind, source, chosen=None, **settings):
    """The report, which whatever the data must be strict JSON and hold no bare NaN."""
    kind = kinds.get_kind(kind)
    source = source if isinstance(source, list) else [source]
    report = runner.analyze(kind, source, kind.options.parse(settings), chosen)
    json.dumps(report.to_dict(), allow_nan=False)
    assert not re.search(r"\b(nan|inf|undefined|None)\b", report.to_text())
    assert report.result.summary.endswith(".")
    return report


def saved(folder, table, name="table.csv"):
    (folder / name).write_text(table if isinstance(table, str) else table.to_csv(index=False))
    return folder / name


def drawn(report):
    """The name of each figure, once it is seen to lay out with labelled axes."""
    for drawing in report.result.figures.values():
        figure = drawing.draw()
        figure.draw_without_rendering()
        assert figure.get_supylabel() or all(axes.get_ylabel() for axes in figure.axes)
    return list(report.result.figures)


def by_cell(records):
    return pd.DataFrame(records).set_index(["engine", "query"])
