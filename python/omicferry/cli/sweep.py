"""`sweep`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from omicferry.cli import options as o
from omicferry.core.errors import InputError

SWEEP_TABLES = "results summary tests failures warnings"


def sweep(
    plan: Annotated[Path, Argument(help="A TOML plan.")],
    out: Annotated[Path, Option(help="The folder for the results. A rerun resumes there.")],
    jobs: o.Jobs = o.JOBS,
    scheduler: Annotated[str | None, Option(help="Run on the Dask cluster at this address.")] = None,
    seed: Annotated[int | None, Option(help="Overrides the plan's seed.")] = None,
    quiet: o.Quiet = False,
    overwrite: o.Overwrite = False,
) -> None:
    """Run many regressions or audits from a plan."""
    from omicferry.cli.results import file_names, report_page, where_to_look, write_results
    from omicferry.sweeps.format_1 import refuse_edited_tables
    from omicferry.sweeps.result import Sweep
    from omicferry.sweeps.run import Request

    if plan.suffix.lower() != ".toml":
        raise InputError(f"The plan must be a .toml file, not {plan}.")
    request = Request.of(plan, None, {"random_state": seed})
    with request.claim(out.expanduser(), overwrite, file_names(SWEEP_TABLES)) as output:
        if output.continues and not output.has_manifest:
            refuse_edited_tables(output.path, Sweep.from_folder(output.path).tables())
        result = request.run(output, jobs, scheduler, o.progress(quiet))
        write_results(output, result.tables(), report_page(result))
    o.say(quiet, *result.notes, result, where_to_look(out))
    if result.table.empty:
        raise InputError("Every task failed; failures.csv has the causes.")
