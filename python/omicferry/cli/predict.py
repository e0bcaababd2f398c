"""`predict`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from omicferry.cli import options as o
from omicferry.cli.defaults import default

LEVEL = default("TransferRegressor", "level", method="predict_interval")


def predict(
    model: Annotated[
        Path, Argument(help="A model.npz from fit or save, a fit's folder, or a sweep that kept its models.")
    ],
    data: o.Data,
    out: o.OutFile,
    interval: Annotated[
        bool, Option("--interval", help="Add limits between which a sample's response should fall.")
    ] = False,
    level: Annotated[float, Option(help="The probability that it does.")] = LEVEL,
    times: Annotated[
        list[str] | None,
        Option(help="Add the probability of no event by these times, in the unit of fit's --time."),
    ] = None,
    offset: Annotated[str | None, Option(help="The column of offsets, for a model fitted with one.")] = None,
    target: Annotated[str | None, Option(help="Of a sweep's models, use this cohort's.")] = None,
    method: Annotated[str | None, Option(help="Of a sweep's models, use this method's.")] = None,
    samples: o.Samples = None,
    id: o.Id = None,
    clip: Annotated[bool | None, Option(help="Limit features far outside the training range.")] = None,
    quiet: o.Quiet = False,
    overwrite: o.Overwrite = False,
) -> None:
    """Predict for new samples of the target cohort."""
    import pandas as pd

    from omicferry.cli.predictions import Asked, open_models, text_features
    from omicferry.core.errors import one_warning_per_cause
    from omicferry.read.dataset import Dataset
    from omicferry.store.claims import claim_files
    from omicferry.store.writing import write_table

    with claim_files([out], o.inputs([*o.model_files([model]), *data], samples), overwrite):
        models = open_models(model, target, method)
        asked = Asked.of(level if interval else None, o.names(times))
        features: set[str] = set()
        labelled: set[str] = set()
        for fitted in models.values():
            asked.check(fitted)
            if clip is not None:
                fitted.set_params(clip=clip)
            features.update(getattr(fitted, "feature_names_in_", ()))  # scikit-learn's mark of named features
            labelled.update(text_features(fitted))
        dataset = Dataset.read(data, samples, id, list(labelled), list(features), uneven=True)
        extra = {} if offset is None else {"offset": dataset.numbers(dataset.name(offset, "offset"))}
        X = dataset.for_model(features, labelled)
        parts = [pd.DataFrame({dataset.id_name or "row": X.index})]
        with one_warning_per_cause() if len(models) > 1 else nullcontext():
            parts += [asked.columns(fitted, X, response, **extra) for response, fitted in models.items()]
        write_table(pd.concat(parts, axis=1), out)
    o.say_notes(quiet, [*dataset.notes, f"Wrote {len(X):,} predictions to {out}."])
