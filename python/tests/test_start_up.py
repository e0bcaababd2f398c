"""A command imports nothing heavy that it does not use."""

import subprocess
import sys

import pytest

HEAVY = {"numpy", "pandas", "sklearn", "scipy.stats", "numba", "matplotlib", "tensorflow", "omicferry.sweeps"}
TABLES = {"numpy", "pandas"}
MODELS = TABLES | {"sklearn", "scipy.stats"}  # scikit-learn imports the second
FIT = "fit data.csv --domain tissue --target target --out out"
PROGRAM = """
import atexit, sys
from omicferry.cli import main
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
main()
"""


def heavy_imports(arguments):
    done = subprocess.run([sys.executable, "-c", PROGRAM, *arguments.split()], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return HEAVY.intersection(done.stderr.split())


@pytest.mark.parametrize(
    ("command", "needed"),
    [
        ("--help", set()),
        ("simulate regression --n-features 20 --out made.csv", TABLES),
        ("simulate cohort --out made.csv", TABLES),
        (f"{FIT} --response high --exclude y --no-report", MODELS),
    ],
)
def test_a_command_imports_only_what_it_uses(command, needed, table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table.assign(high=table.y > 0).to_csv("data.csv", index=False)
    assert heavy_imports(command) <= needed


@pytest.mark.parametrize("method", ["transfer", "trans-ptlr"])
def test_predicting_neither_compiles_nor_draws(method, cli, table):
    table.to_csv("data.csv", index=False)
    cli(f"{FIT} --response y --method {method} --no-report")
    assert heavy_imports("predict out data.csv --out new.csv") == MODELS


def test_a_page_without_figures_needs_no_matplotlib(cli, table):
    table.to_csv("data.csv", index=False)
    with open("plan.toml", "w") as plan:
        plan.write('data = "data.csv"\nanalysis = "fit"\nmethods = "pnlr"\nresponses = ["y", "g0"]\n')
        plan.write('domain = "tissue"\ntargets = "target"\n')
    cli("sweep plan.toml --out out")
    assert "matplotlib" not in heavy_imports("sweep plan.toml --out out")
