"""Run vignettes, and write their text and figures as Markdown. Usage: render.py OUT_FOLDER VIGNETTE..."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import jupytext
from nbconvert import MarkdownExporter
from nbconvert.preprocessors import ExecutePreprocessor
from traitlets.config import Config

HERE = Path(__file__).resolve().parent


def render_python(source, figures):
    notebook = jupytext.read(source)
    with tempfile.TemporaryDirectory() as sockets:
        config = Config({"KernelManager": {"transport": "ipc", "ip": f"{sockets}/kernel"}})
        ExecutePreprocessor(config=config).preprocess(notebook, {"metadata": {"path": HERE}})
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):  # warnings name local paths
        cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    names = {"output_files_dir": figures.name, "unique_key": "figure"}
    text, resources = MarkdownExporter().from_notebook_node(notebook, names)
    for name, image in resources["outputs"].items():
        (figures.parent / name).write_bytes(image)
    (figures.parent / f"{source.stem}.md").write_text(text, "utf-8")


def render_r(source, figures):
    subprocess.run(["Rscript", HERE / "knit.R", source, figures.name], cwd=figures.parent, check=True)


if __name__ == "__main__":
    for path in (Path(name).resolve() for name in sys.argv[2:]):
        folder = Path(sys.argv[1], f"{path.stem}_figures")
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        {".py": render_python, ".Rmd": render_r}[path.suffix](path, folder)
