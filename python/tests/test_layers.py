"""The package's structure is as CONTRIBUTING.md says."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

import omicferry as of

PACKAGE = Path(of.__file__).parent
SOURCES = {path.relative_to(PACKAGE): ast.parse(path.read_text()) for path in PACKAGE.rglob("*.py")}
TABLE = re.findall(
    r"^\| (`.*?) \|", (Path(__file__).parents[2] / "CONTRIBUTING.md").read_text(), re.MULTILINE
)
DEPTH = {name: depth for depth, cell in enumerate(TABLE) for name in re.findall(r"`(\w+)`", cell)}


def folder_of(path):
    return path.parts[0].removesuffix(".py")


def imported_names(tree):
    """Every dotted name that a file imports, inside functions too, or reaches as `of.name`."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "imports are absolute"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Attribute) and ast.unparse(node.value) in ("of", "omicferry"):
            yield f"omicferry.{node.attr}"


def imported_folders(tree):
    inside = [name.split(".")[1] for name in imported_names(tree) if name.startswith("omicferry.")]
    return {of._HOMES.get(name, name).split(".")[0] for name in inside if not name.startswith("_")}


def test_the_table_lists_every_folder():
    assert set(DEPTH) == {folder_of(path) for path in SOURCES} - {"__init__", "__main__"}


def test_imports_run_downwards():
    needs = {name: set() for name in DEPTH}
    for path, tree in SOURCES.items():
        if (folder := folder_of(path)) in DEPTH:
            for other in imported_folders(tree) - {folder}:
                assert DEPTH[other] >= DEPTH[folder], f"{path} imports {other}"
                needs[folder].add(other)
    TopologicalSorter(needs).prepare()  # raises if two folders of one layer import each other
