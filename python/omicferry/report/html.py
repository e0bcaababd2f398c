"""Lay out findings, figures and tables as one page that needs no other file."""

import base64
import platform
import sys
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import Any

import jinja2
import pandas as pd

from omicferry.assess.result import Section

MAX_ROWS = 60
MIN_WHOLE = 1000  # from here on a number is shown without decimals
LIBRARIES = ("omicferry", "numpy", "scipy", "pandas", "sklearn", "numba", "tensorflow")


def _cell(value: Any) -> str:
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if not pd.api.types.is_float(value):
        return "" if value is None else str(value)
    if pd.isna(value):
        return ""
    return f"{value:,.0f}" if abs(value) >= MIN_WHOLE else f"{value:.3g}"


def _laid_out(section: Section) -> dict[str, Any]:
    shown: dict[str, Any] = {"title": section.title, "about": section.about}
    if section.figure is not None:
        from omicferry.core.style import as_svg  # a page without figures needs no Matplotlib

        shown["image"] = base64.b64encode(as_svg(section.figure)).decode()
    if (table := section.table) is not None:
        table = table.reset_index(allow_duplicates=True) if any(table.index.names) else table
        shown["columns"] = [
            {"name": name, "numeric": dtype.kind in "fiu"} for name, dtype in table.dtypes.items()
        ]
        shown["rows"] = [
            [_cell(value) for value in row] for row in table.head(MAX_ROWS).itertuples(index=False)
        ]
        shown["n_hidden"] = max(len(table) - MAX_ROWS, 0)
    return shown


def render(
    title: str,
    findings: Sequence[str],
    sections: Sequence[Section],
    notes: Sequence[str],
    settings: Mapping[str, Any],
) -> str:
    versions = [f"{name} {module.__version__}" for name in LIBRARIES if (module := sys.modules.get(name))]
    template = jinja2.Template(files(__package__).joinpath("page.html").read_text("utf-8"), autoescape=True)
    return template.render(
        title=title,
        findings=findings,
        sections=[_laid_out(section) for section in sections],
        notes=list(dict.fromkeys(notes)),
        settings={**settings, "versions": ", ".join([*versions, f"Python {platform.python_version()}"])},
    )
