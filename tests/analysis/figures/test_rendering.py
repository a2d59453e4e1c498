import io

import numpy as np
from PIL import Image

from analysis import figures
from analysis.results import FigureSpec


def with_legend():
    figure = figures.new(3, 2)
    axes = figure.subplots()
    axes.set_facecolor("#00ff00")
    axes.plot([], [], color="#0000ff", linewidth=4, label="A line with a long name")
    figure.legend(loc="outside upper right")
    return figure


def rows_with(pixels, colour):
    return np.flatnonzero((pixels == colour).all(axis=2).any(axis=1))


def test_the_mark_the_legend_and_the_plot_do_not_overlap():
    png = figures.render(FigureSpec("", with_legend), "Simulated data")["png"]
    pixels = np.asarray(Image.open(io.BytesIO(png)).convert("RGB"))
    mark, legend, plot = (rows_with(pixels, c) for c in ((138, 28, 28), (0, 0, 255), (0, 255, 0)))
    assert mark.max() < legend.min() < legend.max() < plot.min()


def test_a_figure_is_the_same_bytes_each_time_with_fonts_that_journals_take():
    files = figures.render(FigureSpec("", with_legend))
    assert files == figures.render(FigureSpec("", with_legend))
    assert b"/Type3" not in files["pdf"]
