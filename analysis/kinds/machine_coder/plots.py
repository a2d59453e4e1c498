"""A machine coder's precision and recall."""

from matplotlib.figure import Figure

from analysis import figures
from analysis.figures import intervals
from analysis.results import Numbers


def scores(tags: list[Numbers]) -> Figure:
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
    axes.set(xlim=(0, 1.02), xlabel="Against people's labels, with 95% CI", ylabel="Tag")
    figure.legend(loc="outside upper center", ncols=2)
    return figure
