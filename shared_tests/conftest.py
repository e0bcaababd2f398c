import shutil
import subprocess

import pytest


@pytest.fixture(scope="session")
def rscript():
    """Run R code in a new process. Returns what it printed."""
    if (
        not shutil.which("Rscript")
        or subprocess.run(["Rscript", "-e", "library(omicferry)"], capture_output=True).returncode
    ):
        pytest.skip("needs Rscript with the omicferry package; make test sets that up")

    def run(code):
        done = subprocess.run(["Rscript", "-"], input=code, capture_output=True, text=True, timeout=600)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
