"""Options that several commands share."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from omicferry.cli.defaults import default
from omicferry.cli.messages import warned

Data = Annotated[
    list[Path],
    Argument(
        help="A table of samples, or one file per cohort. Name a sheet as book.xlsx#sheet.", metavar="DATA..."
    ),
]
Out = Annotated[Path, Option(help="The folder for the results.")]
OutFile = Annotated[
    Path,
    Option(help="The file to write: .csv or .tsv, with .gz to compress; or .parquet, which is far faster."),
]
Time = Annotated[str | None, Option(help="For survival: the column of times to the event or last follow-up.")]
Event = Annotated[str | None, Option(help="For survival: the column that says whether the event was seen.")]
Covariates = Annotated[
    list[str] | None,
    Option(help="Columns such as age,stage to use as they are, text included, and to leave unpenalised."),
]
External = Annotated[
    list[Path] | None,
    Option(
        help="A source that lends only coefficients: a model, a fit's folder or a table. May be repeated."
    ),
]
Domain = Annotated[
    str | None, Option(help="The column of cohort labels. With one file per cohort, leave it out.")
]
Groups = Annotated[
    str | None, Option(help="The column of donors or patients; each stays on one side of a split.")
]
Samples = Annotated[list[Path] | None, Option(help="A sample sheet to join to the data. May be repeated.")]
Id = Annotated[str | None, Option("--id", help="The column of sample ids. By default it is recognised.")]
Features = Annotated[
    list[str] | None,
    Option(help="Use only these columns: names or wildcards with commas between, or a file of them."),
]
Exclude = Annotated[list[str] | None, Option(help="Leave out these columns; given like --features.")]
Sources = Annotated[
    list[str] | None, Option(help="The cohorts that may lend, with commas between. By default all.")
]
Transform = Annotated[
    str, Option(help="none, log2 (of x + 1) or log-cpm; for features and a response among them.")
]
RawResponse = Annotated[bool, Option("--raw-response", help="Keep --transform away from the response.")]
Seed = Annotated[int, Option(help="The same seed gives the same result.")]
Jobs = Annotated[int, Option(help="Parallel workers; -1 for all cores.")]
Report = Annotated[bool, Option(help="Draw report.html. Leaving it out saves time in a loop.")]
Quiet = Annotated[bool, Option("--quiet", help="Print only warnings and errors.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace earlier results.")]

# The defaults that several commands share.
SEED = default("sweeps.plan.Plan", "random_state")
TRANSFORM = default("read.selection.Roles", "transform")
JOBS = 1
METHODS = "transfer, pnlr, ptlr, naive-trans-pnlr, naive-trans-ptlr, trans-pnlr or trans-ptlr"


def say(quiet: bool, *lines: object) -> None:
    if not quiet:
        for line in lines:
            typer.echo(line)


def say_notes(quiet: bool, notes: Iterable[str]) -> None:
    """Print the notes that have not been shown as warnings."""
    say(quiet, *(note for note in notes if note not in warned))


def progress(quiet: bool) -> bool | None:
    return False if quiet else None


def _is_list_file(value: str) -> bool:
    return "," not in value and "." in value and Path(value).is_file()


def model_files(paths: Iterable[Path] | None) -> list[Path]:
    """These paths, and the model or sweep that each holds if it is a folder."""
    from omicferry.store.authorship import MODEL_FILE, SWEEP_FILE

    return [file for path in paths or () for file in (path, path / MODEL_FILE, path / SWEEP_FILE)]


def inputs(data: list[Path], samples: list[Path] | None, *lists: list[str] | None) -> list[Path]:
    """Every file that a command reads, those among its `lists` of names too."""
    from omicferry.read.workbooks import split_sheet

    listed = [Path(value) for values in lists for value in values or () if _is_list_file(value)]
    return [file for file, _sheet in map(split_sheet, [*data, *(samples or ()), *listed])]


def names(values: Iterable[str] | None) -> list[str]:
    """Names from repeated options, comma-separated lists, or files with one on each line."""
    found: list[str] = []
    for value in values or ():
        found += Path(value).read_text("utf-8-sig").splitlines() if _is_list_file(value) else value.split(",")
    return [name.strip() for name in found if name.strip()]
