"""`fit`."""

from typing import Annotated

from typer import Option

from omicferry.cli import options as o

FIT_TABLES = "coefficients selected sources samples"
NETWORK_TABLES = "counts"


def fit(
    data: o.Data,
    out: o.Out,
    response: Annotated[
        list[str] | None,
        Option(help="The column to predict; for a panel, several, given like --features. Or give --time."),
    ] = None,
    time: o.Time = None,
    event: o.Event = None,
    domain: o.Domain = None,
    target: Annotated[str | None, Option(help="The cohort to build the model for.")] = None,
    groups: o.Groups = None,
    method: Annotated[str, Option(help=f"{o.METHODS}; or deep, a network for two classes.")] = "transfer",
    family: Annotated[
        str | None,
        Option(
            help="For the transfer method: t, gaussian, poisson, binomial or multinomial. By default, text "
            "and 0/1 are classes, and other numbers get t."
        ),
    ] = None,
    sources: o.Sources = None,
    external: o.External = None,
    samples: o.Samples = None,
    id: o.Id = None,
    covariates: o.Covariates = None,
    features: o.Features = None,
    exclude: o.Exclude = None,
    transform: o.Transform = o.TRANSFORM,
    raw_response: o.RawResponse = False,
    intervals: Annotated[
        bool, Option("--intervals", help="Also write intervals.csv, with 95% intervals and p-values.")
    ] = False,
    rows: Annotated[
        bool, Option("--rows", help="Keep what describes single samples in model.npz. Do not share it then.")
    ] = False,
    seed: o.Seed = o.SEED,
    jobs: o.Jobs = o.JOBS,
    report: o.Report = True,
    quiet: o.Quiet = False,
    overwrite: o.Overwrite = False,
) -> None:
    """Fit a model for the target cohort, borrowing from the others."""
    from omicferry.cli.fitting import Choice, fit_selection
    from omicferry.cli.results import claim, file_names, report_page, where_to_look, write_results
    from omicferry.read.dataset import Dataset
    from omicferry.read.lenders import read_lenders
    from omicferry.read.selection import Roles, select
    from omicferry.read.survival import follow_ups_of
    from omicferry.report.fit import FitResult
    from omicferry.store.authorship import MODEL_FILE

    responses = o.names(response)
    follow_ups = follow_ups_of(responses or None, time, event)
    choice = Choice.of(method, family, time=time, external=external, intervals=intervals)
    roles = Roles(
        responses=responses,
        panel=True,
        follow_ups=follow_ups,
        classes=choice.classes,
        raw_response=raw_response or choice.counts,
        domain=domain,
        groups=groups,
        targets=[target] if target else [],
        sources=o.names(sources) or None,
        covariates=o.names(covariates),
        features=o.names(features),
        exclude=o.names(exclude),
        transform=transform,
    )
    written = NETWORK_TABLES if choice.is_network else FIT_TABLES
    if intervals:
        written += " intervals"
    inputs = o.inputs(
        [*data, *o.model_files(external)], samples, response, sources, covariates, features, exclude
    )
    with claim(out, [MODEL_FILE, *file_names(written, report)], inputs, overwrite) as output:
        dataset = Dataset.read(data, samples, id, [domain, groups], uneven=choice.is_recommended)
        given = select(dataset, roles).without_flat_responses()
        model = choice.model(
            given,
            external=read_lenders(external, given, transform),
            random_state=seed,
            n_jobs=jobs,
            progress=o.progress(quiet),
        )
        result = choice.result(model, fit_selection(model, given, transform, dataset.notes, quiet))
        tables = result.tables() | ({"intervals": model.summary()} if intervals else {})
        html = report_page(result, dataset.notes) if report else None
        write_results(output, tables, html, model, rows)
    if isinstance(result, FitResult) and len(result.sources):
        o.say(quiet, result.sources.to_string(index=False, float_format="{:.3g}".format, na_rep=""))
    o.say(quiet, "", *result.findings(), where_to_look(out, report))
