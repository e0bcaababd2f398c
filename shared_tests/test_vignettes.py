"""Every vignette runs in its quick mode, and its committed text shows its present code."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[1] / "vignettes"
SOURCES = sorted(
    path for path in [*FOLDER.glob("*.py"), *FOLDER.glob("*.Rmd")] if path.stem not in ("render", "support")
)


def code_lines(page):
    blocks = re.findall(r"^``` ?(?:python|r)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    return [line for block in blocks for line in block.splitlines() if line and not line.startswith("#>")]


@pytest.mark.parametrize("source", SOURCES, ids=lambda path: path.name)
def test_quick_mode(source, tmp_path, monkeypatch, request):
    if "read_data" in source.read_text():
        request.getfixturevalue("shared")
    if source.suffix == ".Rmd":
        request.getfixturevalue("rscript")
    monkeypatch.delenv("VIGNETTE_MODE", raising=False)
    subprocess.run([sys.executable, FOLDER / "render.py", tmp_path, source], check=True, timeout=600)
    assert list(tmp_path.glob("*_figures/*.png"))
    page = f"{source.stem}.md"
    assert code_lines(tmp_path / page) == code_lines(FOLDER / "rendered" / page)


@pytest.mark.parametrize("source", sorted(FOLDER.glob("*.Rmd")), ids=lambda path: path.name)
def test_the_r_package_links_to_the_rendered_text_and_has_its_page(source):
    package = FOLDER.parent / "r-wrapper"
    assert (
        package / "vignettes" / source.name
    ).resolve() == FOLDER.resolve() / "rendered" / f"{source.stem}.md"
    assert (package / "inst" / "doc" / f"{source.stem}.html").is_file()
