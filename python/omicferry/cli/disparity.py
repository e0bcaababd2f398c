"""`audit`."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from omicferry.cli import options as o
from omicferry.cli.defaults import default
from omicferry.cli.messages import warned
from omicferry.core.errors import InputError, warn

if TYPE_CHECKING:
    from omicferry.read.dataset import Dataset

SCORE_TABLES = "measures counts"
AUDIT_TABLES = f"{SCORE_TABLES} summary contrasts scores predictions discrepancy"


def audit(
    data: o.Data,
    target: Annotated[list[str], Option(help="The small group, or several with commas between.")],
    reference: Annotated[str, Option(help="The large group.")],
    out: o.Out,
    domain: o.Domain = None,
    response: Annotated[
        str | None, Option(help="A column of two classes. Or give --time and --event.")
    ] = None,
    time: Annotated[str | None, Option(help="The column of times to the event or last follow-up.")] = None,
    event: Annotated[str | None, Option(help="The column that says whether the event was seen.")] = None,
    years: Annotated[float, Option(help="A patient is positive if event-free for this long.")] = default(
        "prognosis_labels", "years"
    ),
    time_unit: Annotated[
        str | None, Option(help="days, months or years. By default as the column's name says, or days.")
    ] = None,
    censoring: Annotated[
        str, Option(help="weight for patients censored before --years, or drop them as the paper does.")
    ] = default("audit", "censoring"),
    scores: Annotated[
        str | None, Option(help="A column of an existing model's scores, to audit with no training.")
    ] = None,
    strata: Annotated[
        str | None,
        Option(help="Compare within this column, or none. By default a cancer or site whose mix differs."),
    ] = None,
    threshold: Annotated[
        float | None, Option(help="The score that divides the classes. It is 0.5 for probabilities.")
    ] = None,
    groups: o.Groups = None,
    estimator: Annotated[str, Option(help="network, or linear, which needs no TensorFlow.")] = default(
        "audit", "estimator"
    ),
    experiments: Annotated[list[str] | None, Option(help="Only these, with commas between.")] = None,
    repeats: Annotated[int, Option(help="Random partitions.")] = default("audit", "repeats"),
    folds: Annotated[int, Option(help="Stratified folds in each.")] = default("audit", "cv"),
    n_features: Annotated[int, Option(help="Features kept in each fold.")] = default("audit", "n_features"),
    select: Annotated[str, Option(help="Rank features by anova or mad.")] = default("audit", "select"),
    lr_decay: Annotated[float, Option(help="The networks' learning-rate decay.")] = default(
        "DNNClassifier", "lr_decay"
    ),
    samples: o.Samples = None,
    id: o.Id = None,
    covariates: Annotated[
        list[str] | None,
        Option(help="Columns such as age,stage to add to the features as they are, text included."),
    ] = None,
    features: o.Features = None,
    exclude: o.Exclude = None,
    transform: o.Transform = o.TRANSFORM,
    seed: o.Seed = o.SEED,
    jobs: o.Jobs = o.JOBS,
    report: o.Report = True,
    quiet: o.Quiet = False,
    overwrite: o.Overwrite = False,
) -> None:
    """Test whether a model serves a small group worse, why, and whether transfer closes the gap."""
    import pandas as pd

    import omicferry as of
    from omicferry.audits.result import stacked
    from omicferry.cli.results import claim, file_names, report_page, where_to_look, write_results
    from omicferry.data.censoring import Horizon, read_prognosis
    from omicferry.read.dataset import Dataset
    from omicferry.read.selection import Roles
    from omicferry.read.selection import select as select_columns
    from omicferry.read.strata import strata_of
    from omicferry.read.survival import FollowUp

    if (response is None) == (time is None) or (time is None) != (event is None):
        raise InputError("Give either `response`, or both `time` and `event`.")
    if scores and (covariates or features or exclude or experiments or transform != o.TRANSFORM):
        raise InputError(
            "With `scores` nothing is trained, so leave out `covariates`, `features`, `exclude`, "
            "`experiments` and `transform`."
        )
    inputs = o.inputs(data, samples, target, experiments, covariates, features, exclude)
    written = file_names(SCORE_TABLES if scores else AUDIT_TABLES, report)
    with claim(out, written, inputs, overwrite) as output:
        dataset = Dataset.read(data, samples, id, [domain, groups, strata])
        roles = Roles(
            response=response,
            classes=True,
            follow_ups=[] if time is None or event is None else [FollowUp(time, event)],
            domain=domain,
            groups=groups,
            targets=_targets(target, dataset, domain),
            reference=reference,
            covariates=o.names(covariates),
            features=[dataset.name(scores, "scores")] if scores else o.names(features),
            exclude=o.names(exclude),
            transform=transform,
        )
        given, horizon = select_columns(dataset, roles), Horizon(years, time_unit, censoring)
        y = pd.DataFrame(given.outcomes) if given.follow_ups else given.y.to_numpy()
        o.say_notes(quiet, dataset.notes)
        rows: dict[str, Any] = {
            "sample_domain": given.domain,
            "reference": given.reference,
            "groups": given.groups,
            "strata": strata_of(dataset, strata, [dataset.domain_name(domain), groups, response]),
            "random_state": seed,
        }
        judged = rows | horizon._asdict() | {"y": y, "target": given.targets, "threshold": threshold}
        if scores:
            result, discrepancies = of.audit_scores(given.X.squeeze(axis=1), **judged), {}
        else:
            result = of.audit(
                given.X,
                **judged,
                estimator=of.DNNClassifier(lr_decay=lr_decay) if estimator == "network" else estimator,
                experiments=o.names(experiments) or None,
                repeats=repeats,
                cv=folds,
                n_features=n_features,
                select=select,
                allow=given.features,  # they were screened against the file's own outcomes
                n_jobs=jobs,
                progress=o.progress(quiet),
            )
            classes = read_prognosis(y, horizon).label if given.follow_ups else y
            discrepancies = {
                label: of.discrepancy(given.X, classes, target=label, **rows) for label in given.targets
            }
        tables = result.tables()
        if discrepancies:
            tables |= stacked({label: one.tables() for label, one in discrepancies.items()})
        beside = {f"discrepancy of {label}": one for label, one in discrepancies.items()}
        write_results(output, tables, report_page(result, dataset.notes, **beside) if report else None)
    if quiet and result.notes and (left_out := " ".join(result.notes)) not in warned:
        warn(left_out)  # otherwise the printed result says it
    o.say(quiet, "", result, *discrepancies.values(), where_to_look(out, report))


def _targets(asked: list[str], dataset: "Dataset", domain: str | None) -> list[str]:
    """A group's own name may hold a comma, as in "Black, non-Hispanic"."""
    column = dataset.domain_name(domain)
    known = set() if column is None else {str(label).casefold() for label in dataset.table[column].unique()}
    return [name for value in asked for name in ([value] if value.casefold() in known else o.names([value]))]
