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
            tag["tag"]: (tag[name], (tag[f"{name}_low"], tag[f"{name}_high"]))
            for tag in tags
            if tag[name] is not None
        }
        for name in ("precision", "recall")
    }
    intervals.dots(axes, [tag["tag"] for tag in tags], series, [figures.GREEN, figures.PINK])
    axes.set(xlim=(0, 1.02), xlabel="Against people's labels, with 95% CI", ylabel="Tag")
    figure.legend(loc="outside upper center", ncols=2)
    return figure
