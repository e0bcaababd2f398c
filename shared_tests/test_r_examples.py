import pytest
from test_docs import examples


@pytest.mark.xdist_group("r")
@pytest.mark.parametrize("page", ["README.md", "docs/r.md"])
def test_r_examples_run_and_the_process_exits(page, rscript, tmp_path):
    assert "estimate" in rscript("\n".join([f"setwd('{tmp_path}')", *examples(page, "r")]))
