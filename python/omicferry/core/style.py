"""One look for every figure, with Okabe and Ito's colour-blind-safe palette."""

import io
from collections.abc import Iterable
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

BLUE, ORANGE, GREEN, GREY, INK = "#0072B2", "#D55E00", "#009E73", "#8C8C8C", "#222222"
WIDTH, HEIGHT = 6.0, 3.4  # inches
ROW_HEIGHT, FRAME_HEIGHT = 0.26, 1.3  # of a labelled row, and of all that surrounds the rows
ROW_MARGIN = 0.6  # above the first row and below the last, in rows
SCREEN_DPI = 110
GUIDE: dict[str, Any] = {"color": GREY, "linewidth": 0.8}  # of a line that marks no effect, or chance
MAX_LABEL_LENGTH = 36


class ShownFigure(Figure):
    """A figure that notebooks display, without pyplot's global state."""

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png", dpi=SCREEN_DPI)
        return buffer.getvalue()


def as_svg(figure: Figure) -> bytes:
    """The same figure gives the same bytes. `savefig` would draw it twice."""
    buffer = io.BytesIO()
    with rc_context({"svg.hashsalt": "omicferry"}):
        FigureCanvasSVG(figure).print_svg(buffer, metadata={"Date": None, "Creator": None})
    return buffer.getvalue()


def axes(ax: Axes | None, height: float = HEIGHT) -> Axes:
    if ax is None:
        ax = ShownFigure(figsize=(WIDTH, height), layout="constrained").add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def labelled_rows(ax: Axes | None, labels: Iterable[Any]) -> Axes:
    """Axes with one row per label, the first on top. Labels are shown literally, never as mathematics."""
    names = [
        name if len(name) <= MAX_LABEL_LENGTH else name[: MAX_LABEL_LENGTH - 1] + "…"
        for name in map(str, labels)
    ]
    ax = axes(ax, FRAME_HEIGHT + ROW_HEIGHT * len(names))
    ax.set_yticks(range(len(names)), names, parse_math=False)
    ax.set_ylim(max(len(names) - 1, 0) + ROW_MARGIN, -ROW_MARGIN)
    ax.tick_params(axis="y", length=0)
    return ax


def legend_above(ax: Axes) -> None:
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, frameon=False, borderaxespad=0.2, fontsize=9)
