"""`compare`."""

from typing import Annotated

from typer import Option

from omicferry.cli import options as o
from omicferry.cli.defaults import default
from omicferry.cli.sweep import SWEEP_TABLES

COMPARE_TABLES = "summary by_target tests sources calibration predictions"


def compare(
    data: o.Data,
    out: o.Out,
    response: Annotated[
        list[str] | None,
        Option(help="The column to predict; or several, given like --features, for a verdict on each."),
    ] = None,
    time: o.Time = None,
    event: o.Event = None,
    domain: o.Domain = None,
    target: Annotated[
        list[str] | None, Option(help="The cohort to test on. Several may be given, with commas between.")
    ] = None,
    groups: o.Groups = None,
    method: Annotated[
        list[str] | None,
        Option(help=f"Any of {o.METHODS}; or target-only, sources-only or pooled. By default all that suit."),
    ] = None,
    family: Annotated[
        str | None,
        Option(
            help="t, gaussian, poisson, binomial or multinomial. By default, text and 0/1 are classes, and "
            "other numbers get t."
        ),
    ] = None,
    folds: Annotated[int, Option(help="Folds of the target.")] = default("compare", "cv"),
    sources: o.Sources = None,
    external: o.External = None,
    by_source: Annotated[
        bool | None,
        Option(help="Measure each source's gain, with a fit for each. By default, for one target."),
    ] = None,
    samples: o.Samples = None,
    id: o.Id = None,
    covariates: o.Covariates = None,
    weights: Annotated[str | None, Option(help="The column of the rows' weights.")] = None,
    offset: Annotated[str | None, Option(help="A column to add to the linear predictor.")] = None,
    features: o.Features = None,
    exclude: o.Exclude = None,
    transform: o.Transform = o.TRANSFORM,
    raw_response: o.RawResponse = False,
    seed: o.Seed = o.SEED,
    jobs: o.Jobs = o.JOBS,
    report: o.Report = True,
    quiet: o.Quiet = False,
    overwrite: o.Overwrite = False,
) -> None:
    """Test methods on held-out rows of the target, to see whether borrowing helps."""
    import omicferry as of
    from omicferry.assess.methods import RECOMMENDED
    from omicferry.assess.result import Result
    from omicferry.cli.fitting import Choice
    from omicferry.cli.results import claim, file_names, report_page, where_to_look, write_results
    from omicferry.core.errors import InputError
    from omicferry.read.dataset import Dataset
    from omicferry.read.lenders import read_lenders
    from omicferry.read.selection import Roles, select
    from omicferry.read.survival import follow_ups_of
    from omicferry.sweeps.responses import compare_responses

    responses, targets, methods = o.names(response), o.names(target), o.names(method) or None
    follow_ups = follow_ups_of(responses or None, time, event)
    if not (targets or external):
        raise InputError("Name a `target`, unless every source is `external`.")
    choice = Choice.of(RECOMMENDED, family, time=time)
    inputs = o.inputs(
        [*data, *o.model_files(external)],
        samples,
        response,
        target,
        method,
        sources,
        covariates,
        features,
        exclude,
    )
    with claim(out, file_names(COMPARE_TABLES, report), inputs, overwrite) as output:
        uneven = methods is None or RECOMMENDED in methods
        dataset = Dataset.read(data, samples, id, [domain, groups], uneven=uneven)
        by_row = {"sample_weight": dataset.name(weights, "weights"), "offset": dataset.name(offset, "offset")}
        by_row = {role: column for role, column in by_row.items() if column is not None}
        roles = Roles(
            responses=responses,
            panel=True,
            follow_ups=follow_ups,
            classes=choice.classes,
            raw_response=raw_response or choice.counts,
            domain=domain,
            groups=groups,
            targets=targets,
            sources=o.names(sources) or None,
            covariates=o.names(covariates),
            features=o.names(features),
            exclude=[*o.names(exclude), *by_row.values()],
            transform=transform,
        )
        given = select(dataset, roles)
        o.say_notes(quiet, dataset.notes)
        arguments = {
            "sample_domain": given.domain,
            "target": given.targets or None,
            "groups": given.groups,
            "sources": given.sources,
            "methods": methods,
            "family": choice.family_name(given),
            "external": read_lenders(external, given, transform),
            "penalty_factor": dict.fromkeys(given.covariates, 0.0) or None,
            "allow": given.features,  # they were screened against the file's own outcomes
            "cv": folds,
            "random_state": seed,
            "n_jobs": jobs,
        } | {role: dataset.numbers(column) for role, column in by_row.items()}
        result: Result
        if len(given.responses) > 1:
            output.check(file_names(SWEEP_TABLES, report))
            result = compare_responses(given.X, given.y, arguments, o.progress(quiet))
        else:
            result = of.compare(
                given.X, given.y, **arguments, by_source=by_source, progress=o.progress(quiet)
            )
        write_results(output, result.tables(), report_page(result, dataset.notes) if report else None)
    o.say(quiet, result, where_to_look(out, report))
