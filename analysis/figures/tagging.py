"""A machine coder's scores, and the cropper's detection rates."""

from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from analysis import figures
from analysis.figures import intervals

Records = list[dict[str, Any]]


def scores(tags: Records) -> Figure:
    figure = figures.new(5, 1.1 + 0.4 * len(tags))
    axes = figure.subplots()
    series: intervals.Series = {
        name.capitalize(): {
            one["tag"]: (one[name], (one[f"{name}_low"], one[f"{name}_high"]))
            for one in tags
            if one[name] is not None
        }
        for name in ("precision", "recall")
    }
    intervals.dots(axes, [one["tag"] for one in tags], series, [figures.GREEN, figures.PINK])
    axes.set(xlim=(0, 1.02), xlabel="Against people's labels, with 95% interval", ylabel="Tag")
    figure.legend(loc="outside upper center", ncols=2)
    return figure


def rates(groups: Records, overall: float) -> Figure:
    figure = figures.new(6, 0.9 + 0.22 * len(groups))
    axes = figure.subplots()
    points: dict[str, intervals.Point] = {
        f"{one['by'].replace('_', ' ')}: {one['group']}": (one["rate"], (one["low"], one["high"]))
        for one in groups
    }
    intervals.dots(axes, list(points), {"Rate": points}, [figures.BLUE])
    axes.axvline(overall, color=figures.GREY, linewidth=0.8)
    axes.set(xlim=(0, 1.02), xlabel="Detection rate, with 95% interval", ylabel="Group")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure
