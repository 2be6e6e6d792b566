"""What an analysis gives: tables, which are also its JSON, and panels to plot."""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

PLOT_FORMATS = ("svg", "png", "pdf")
TableRow = dict[str, Any]


@dataclass(frozen=True)
class Lines:
    """A panel of curves."""

    title: str
    x_label: str
    y_label: str
    series: dict[str, list[tuple[float, float]]]
    """Those whose names agree up to a comma share a colour, and all but the first are dashed."""


@dataclass(frozen=True)
class Heat:
    """A panel of percentages on a grid."""

    title: str
    x_label: str
    y_label: str
    values: Sequence[Sequence[float]]
    """Rows and columns count from 1."""


@dataclass
class Report:
    """Tables of rows by name, and the panels that draw them."""

    tables: dict[str, list[TableRow]] = field(default_factory=dict)
    panels: list[Lines | Heat] = field(default_factory=list)

    def as_json(self) -> dict[str, list[TableRow]]:
        return {
            name: [
                {k: round(v, 2) if isinstance(v, float) else v for k, v in row.items()}
                for row in rows
            ]
            for name, rows in self.tables.items()
        }

    def as_text(self) -> str:
        return "\n".join(f"{name}\n{_table(rows)}" for name, rows in self.tables.items())

    def as_plot(self, kind: str) -> bytes:
        import matplotlib
        from matplotlib.figure import Figure

        n_columns = min(3, len(self.panels)) if len(self.panels) != 4 else 2
        n_rows = math.ceil(len(self.panels) / n_columns)
        figure = Figure((4.6 * n_columns, 3.6 * n_rows), layout="constrained")
        for number, panel in enumerate(self.panels, 1):
            axes = figure.add_subplot(n_rows, n_columns, number)
            axes.set(title=panel.title, xlabel=panel.x_label, ylabel=panel.y_label)
            if isinstance(panel, Lines):
                _draw_lines(axes, panel)
            else:
                _draw_heat(axes, panel)
        file = io.BytesIO()
        with matplotlib.rc_context({"svg.fonttype": "none"}):
            figure.savefig(file, format=kind, dpi=90)
        return file.getvalue()


def _table(rows: Sequence[TableRow]) -> str:
    lines = [list(rows[0])]
    lines += [
        [f"{v:.1f}" if isinstance(v, float) else str(v) for v in row.values()] for row in rows
    ]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "".join("  ".join(map(str.rjust, line, widths)) + "\n" for line in lines)


def _draw_lines(axes: Any, panel: Lines) -> None:
    groups: list[str] = []
    for name, points in panel.series.items():
        group = name.partition(",")[0]
        style = "o--" if group in groups else "o-"
        if group not in groups:
            groups.append(group)
        axes.plot(
            *zip(*sorted(points), strict=True), style, c=f"C{groups.index(group)}", ms=4, label=name
        )
    if all(isinstance(x, int) for x, _ in points):
        axes.set_xticks([x for x, _ in points])
    axes.grid(alpha=0.3)
    axes.legend(fontsize="x-small", ncols=3, loc="upper center", bbox_to_anchor=(0.5, -0.17))


def _draw_heat(axes: Any, panel: Heat) -> None:
    image = axes.imshow(panel.values, cmap="viridis", vmin=0, vmax=100, aspect="auto")
    for axis, n in (axes.yaxis, len(panel.values)), (axes.xaxis, len(panel.values[0])):
        axis.set_ticks(range(n), range(1, n + 1))
    for y, row in enumerate(panel.values):
        for x, value in enumerate(row):
            colour = "black" if value > 60 else "white"
            axes.text(x, y, f"{value:.0f}", ha="center", va="center", size="small", c=colour)
    axes.figure.colorbar(image)
