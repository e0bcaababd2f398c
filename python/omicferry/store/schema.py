"""What is stored of each class. Nothing else is written, and no other class is built on loading.

Adding a class or a field with a default is one edit here. Renaming, removing or changing the meaning of a
field also needs a step in `migrations`.
"""

from dataclasses import dataclass, field, is_dataclass
from importlib import import_module
from typing import Any

from omicferry.core.names import only


@dataclass
class Record:
    """A stored object, apart from the class that it came from."""

    name: str
    settings: dict[str, Any] = field(default_factory=dict)
    fields: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Schema:
    """One class's stored names, with spaces between. A field that an object lacks is left out."""

    home: str  # the class's module
    settings: str = ""  # the constructor's arguments
    fields: str = ""  # an estimator's fitted attributes, or a dataclass's fields
    sample_fields: str = ""  # those that describe single samples
    unstored: str = ""  # those that are left out on purpose

    @property
    def setting_names(self) -> list[str]:
        return self.settings.split()

    @property
    def field_names(self) -> list[str]:
        return [*self.fields.split(), *self.sample_fields.split()]


_ESTIMATOR_FIELDS = "n_features_in_ feature_names_in_ feature_range_ preparation_"
_LINEAR_SETTINGS = "penalty_factor standardize fit_intercept cv clip random_state n_jobs"
_LINEAR_FIELDS = f"{_ESTIMATOR_FIELDS} coef_ intercept_ has_offset_ unused_features_"
_PENALISED_SETTINGS = f"{_LINEAR_SETTINGS} alpha rule l1_ratio tol max_iter"
_PENALISED_FIELDS = f"{_LINEAR_FIELDS} alpha_ n_iter_ alphas_ coef_path_ alpha_min_ alpha_1se_ cv_results_"
_RECOMMENDED_SETTINGS = f"{_LINEAR_SETTINGS} target sources external progress"
_RECOMMENDED_FIELDS = (
    f"{_LINEAR_FIELDS} coding_ feature_means_ feature_spreads_ response_spread_ n_rows_ sources_ source_report_ "
    "loss_change_ loss_change_error_ member_weights_ selected_ estimates_"
)
_NETWORK_SETTINGS = (
    "hidden_layer_sizes dropout learning_rate lr_decay momentum batch_size epochs l1 l2 standardize clip "
    "random_state"
)
_NETWORK_FIELDS = f"{_ESTIMATOR_FIELDS} classes_ center_ factor_ layers_"

SCHEMAS = {
    "PNLR": Schema(
        "linear.pan.single",
        settings=f"{_PENALISED_SETTINGS} alphas",
        fields=_PENALISED_FIELDS,
        sample_fields="residuals_",
    ),
    "PtLR": Schema(
        "linear.pan.single",
        settings=f"{_PENALISED_SETTINGS} alphas df",
        fields=f"{_PENALISED_FIELDS} scale_ df_",
        sample_fields="residuals_ weights_",
    ),
    "TransPNLR": Schema(
        "linear.pan.transfer",
        settings=f"{_PENALISED_SETTINGS} target sources threshold progress",
        fields=f"{_PENALISED_FIELDS} sources_ source_report_",
        sample_fields="residuals_",
    ),
    "TransPtLR": Schema(
        "linear.pan.transfer",
        settings=f"{_PENALISED_SETTINGS} target sources threshold progress df",
        fields=f"{_PENALISED_FIELDS} sources_ source_report_ scale_ df_",
        sample_fields="residuals_ weights_",
    ),
    "TransferRegressor": Schema(
        "linear.recommended.regressor",
        settings=f"{_RECOMMENDED_SETTINGS} family",
        fields=f"{_RECOMMENDED_FIELDS} scale_ df_ spread_ responses_ by_response_",
        sample_fields="residuals_ weights_ evidence_ target_table_",
        unstored="target_rows_",
    ),
    "TransferClassifier": Schema(
        "linear.recommended.classifier",
        settings=_RECOMMENDED_SETTINGS,
        fields=f"{_RECOMMENDED_FIELDS} classes_",
        sample_fields="residuals_ evidence_",
        unstored="target_rows_",
    ),
    "TransferSurvival": Schema(
        "linear.recommended.survival",
        settings=_RECOMMENDED_SETTINGS.replace(" fit_intercept", ""),
        fields=f"{_RECOMMENDED_FIELDS} coarse_baseline_ risk_curves_",
        sample_fields="residuals_ evidence_ baseline_",
        unstored="target_rows_",
    ),
    "Evidence": Schema(
        "linear.recommended.inference",
        fields="X residuals coef dispersion n_rows controls n_free donors copies",
    ),
    "TargetRows": Schema(  # of a panel's response
        "linear.recommended.record",
        fields="family positions n_study_rows table table_rows y weight donors coef intercept fitted tested "
        "held_out fold_coef controls n_free centred plain",
    ),
    "Gaussian": Schema("families.gaussian", fields="scale df"),
    "Student": Schema("families.student", fields="scale df"),
    "Poisson": Schema("families.poisson", fields="scale df"),
    "Coefficients": Schema(
        "linear.recommended.external", fields="values features classes n_rows feature_spreads response_spread"
    ),
    "Spread": Schema("families.base", fields="scale df"),
    "Coding": Schema("data.categories", fields="levels"),
    "DNNClassifier": Schema("deep.plain", settings=_NETWORK_SETTINGS, fields=_NETWORK_FIELDS),
    "DeepTransferClassifier": Schema(
        "deep.transfer",
        settings=f"{_NETWORK_SETTINGS} target method n_networks tune_learning_rate tune_batch_size tune_epochs "
        "corruption autoencoder_batch_size autoencoder_epochs ccsa_units gamma margin ccsa_per_class",
        fields=f"{_NETWORK_FIELDS} sources_ method_ other_networks_ network_weight_ correction_ shift_ "
        "adaptation_",
    ),
    "TargetKFold": Schema("core.folds", settings="n_splits target stratify random_state"),
    "Preparation": Schema("data.preparation", fields="response transform measured features means"),
    "Comparison": Schema(
        "comparisons.result",
        fields="summary by_target tests sources notes level settings family calibration",
        sample_fields="predictions",
    ),
    "Audit": Schema(
        "audits.result",
        fields="summary contrasts scores counts notes level settings measures",
        sample_fields="predictions",
    ),
    "ScoreAudit": Schema("audits.result", fields="measures counts notes level settings"),
    "Sweep": Schema(
        "sweeps.result", fields="table summary tests failures warnings analysis n_tasks notes settings"
    ),
}


def stored_class(name: str) -> Any:
    return getattr(import_module(f"omicferry.{SCHEMAS[name].home}"), name)


def has_schema(value: Any) -> bool:
    name = type(value).__name__
    return name in SCHEMAS and type(value) is stored_class(name)


def to_record(value: Any, rows: bool = True) -> Record:
    """Without `rows`, the fields that describe single samples are left out."""
    name, state = type(value).__name__, vars(value)
    schema = SCHEMAS[name]
    names = schema.field_names if rows else schema.fields.split()
    return Record(name, only(schema.setting_names, state), only(names, state))


def from_record(record: Record) -> Any:
    schema, build = SCHEMAS[record.name], stored_class(record.name)
    settings, fields = only(schema.setting_names, record.settings), only(schema.field_names, record.fields)
    if is_dataclass(build):
        return build(**settings, **fields)  # type: ignore[operator]
    instance = build(**settings)
    vars(instance).update(fields)
    return instance
