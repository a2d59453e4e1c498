"""The style and rendering of figures. Each kind draws its own, in its `plots` module.

Nothing uses pyplot, so threads share no figure.
"""

import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from analysis.results import FIGURE_FORMATS, FigureSpec

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, PINK = "#0072B2", "#E69F00", "#009E73", "#CC79A7"
SKY, RED, YELLOW, BLACK = "#56B4E9", "#D55E00", "#F0E442", "#000000"
PALETTE = [BLUE, ORANGE, GREEN, PINK, SKY, RED, BLACK, YELLOW]
GREY = "#6B7280"
"""For reference lines, and for anything that is not a group."""
COLOURS = {"Women": ORANGE, "Men": BLUE, "female": ORANGE, "male": BLUE}
MARKERS = ["o", "s", "^", "D", "v", "P", "X", "*"]
"""A second cue besides colour, for greyscale print."""
WIDTH = 7.2
"""In inches: the full width of a two-column journal page."""

MARGIN = 0.1
NO_DATE_METADATA: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
STYLE: Any = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.prop_cycle": cycler(color=PALETTE),
    "grid.color": "#E5E7EB",
    "legend.frameon": False,
    "errorbar.capsize": 3,
    "image.cmap": "cividis",
    "text.parse_math": False,  # A user's "$5 to $10" is not a formula.
    "pdf.fonttype": 42,  # Journals reject Type 3 fonts.
    "svg.hashsalt": "facetally",
}

_lock = threading.Lock()  # matplotlib's settings and font cache are shared between threads.


class ResultFigure(Figure):
    """Displays itself in a notebook without pyplot."""

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        """Includes the mark and any legend, which may lie outside the figure's edges."""
        super().savefig(*args, **{"bbox_inches": "tight", **kwargs})

    def _repr_png_(self) -> bytes:
        return to_png(self, dpi=100)


def new(width: float = WIDTH, height: float = 3.6) -> Figure:
    figure = ResultFigure(figsize=(width, height), layout="constrained")
    FigureCanvasAgg(figure)  # Gives it a renderer, with which text is measured.
    return figure


def new_plot(width: float = WIDTH, height: float = 3.6) -> tuple[Figure, Axes]:
    """A figure with a single panel."""
    figure = new(width, height)
    return figure, figure.subplots()


def draw(spec: FigureSpec, mark: str = "") -> Figure:
    """`mark` warns of pilot or simulated data."""
    with _styled():
        figure = spec.draw()
        _freeze_layout(figure)
        if mark:
            figure.text(1, 1.005, mark, ha="right", va="bottom", fontsize=9, color="#8a1c1c")
    return figure


def to_png(figure: Figure, dpi: int) -> bytes:
    buffer = io.BytesIO()
    with _styled():
        figure.savefig(buffer, format="png", dpi=dpi)
    return buffer.getvalue()


def render(spec: FigureSpec, mark: str = "") -> dict[str, bytes]:
    """Return the figure's bytes in every format."""
    figure, files = draw(spec, mark), {}
    with _styled():
        bounds = figure.get_tightbbox().padded(MARGIN)
        for file_format in FIGURE_FORMATS:
            buffer = io.BytesIO()
            metadata = NO_DATE_METADATA.get(file_format)
            figure.savefig(
                buffer, format=file_format, dpi=300, bbox_inches=bounds, metadata=metadata
            )
            files[file_format] = buffer.getvalue()
    return files


@contextmanager
def _styled() -> Iterator[None]:
    with _lock, mpl.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


def _freeze_layout(figure: Figure) -> None:
    """Lay out once for all formats, so that a legend at the edge stays put if the figure grows."""
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    for legend in figure.legends:
        if legend.get_bbox_to_anchor() is figure.bbox:
            legend.set_bbox_to_anchor((0, 0, 1, 1), figure.transFigure)
