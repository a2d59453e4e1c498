"""The cropper's detection rates, by group."""

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from analysis import figures
from analysis.figures import intervals
from analysis.results import Numbers


def rates(groups: list[Numbers], overall: float) -> Figure:
    figure = figures.new(6, 0.9 + 0.22 * len(groups))
    axes = figure.subplots()
    points: dict[str, intervals.Point] = {
        f"{group['by'].replace('_', ' ')}: {group['group']}": (
            group["rate"],
            (group["low"], group["high"]),
        )
        for group in groups
    }
    intervals.dots(axes, list(points), {"Rate": points}, [figures.BLUE])
    axes.axvline(overall, color=figures.GREY, linewidth=0.8)
    axes.set(xlim=(0, 1.02), xlabel="Detection rate, with 95% CI", ylabel="Group")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure
