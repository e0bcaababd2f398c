"""What the recommended estimators share: running the method, and recording what it found."""

from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from omicferry.core.arrays import Floats, Ints
from omicferry.core.checks import as_matrix, as_seed, check_range, find_label
from omicferry.core.errors import InputError, position
from omicferry.core.memory import require_memory
from omicferry.core.moments import coarse_range
from omicferry.core.parallel import Workers, blas_threads
from omicferry.data.missing import fill
from omicferry.families import Family
from omicferry.linear.base import LinearModel, Training
from omicferry.linear.cohorts import screen_sources
from omicferry.linear.details import FitDetails, LossChange
from omicferry.linear.profiles import warn_of_wild_cells
from omicferry.linear.recommended.blend import MEMBERS
from omicferry.linear.recommended.external import Coefficients, Lender
from omicferry.linear.recommended.inference import Evidence, correlation, debiased, with_intervals
from omicferry.linear.recommended.lending import Loan
from omicferry.linear.recommended.method import Outcome, fit_model
from omicferry.linear.recommended.pooling import Layout, Member, Pool, source_folds
from omicferry.linear.recommended.record import TargetRows, source_table
from omicferry.linear.recommended.shared import SharedFeatures
from omicferry.linear.units import conversion, covered_range

MIN_ROWS_FOR_INTERVALS = 10


class RecommendedModel(Lender, LinearModel):
    __metadata_request__fit: ClassVar = {"sample_domain": True, "groups": True}
    _takes_tables: ClassVar = True
    external: Any
    target_rows_: TargetRows
    evidence_: list[Evidence]  # in its place, in a model that was saved with its rows
    estimates_: pd.DataFrame

    def __sklearn_clone__(self) -> Self:
        """A lent model stays fitted."""
        settings = self.get_params(deep=False)
        lent = settings.pop("external")
        model = type(self)(**clone(settings, safe=False), external=lent)
        if "_metadata_request" in vars(self):
            model._metadata_request = clone(self._metadata_request, safe=False)
        return model

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        sample_domain: Any = None,
        groups: Any = None,
        offset: Any = None,
    ) -> Self:
        """Fit to stacked cohorts, labelled by `sample_domain`. A `groups` value never crosses a split."""
        data = self._read_training(X, y, sample_domain, groups, sample_weight, offset)
        with Workers(self.n_jobs) as workers:
            shared = SharedFeatures(data, self.sources, self._read_penalty_factor(data.features), workers)
        self._fit(data, shared, as_seed(self.random_state))
        return self

    def _fit(self, data: Training, shared: SharedFeatures, seed: int) -> None:
        with Workers(self.n_jobs, self.progress, f"Fitting {type(self).__name__}") as workers:
            self._fit_response(data, shared, seed, workers)

    def _fit_response(self, data: Training, shared: SharedFeatures, seed: int, workers: Workers) -> None:
        family, lent = self._working_family(data), self._lent(data.labels)
        members, reasons = self._members(data, shared, seed)
        loans = {label: self._loan(coefficients, label, family) for label, coefficients in lent.items()}
        outcome = fit_model(members, loans, self._pooler(data, shared), self.standardize, workers)
        self._record(data, shared, members, reasons, outcome)

    def _members(
        self, data: Training, shared: SharedFeatures, seed: int
    ) -> tuple[list[Member], dict[int, str]]:
        """The target and the sources to consider, and why each other source is left out."""
        family = self._working_family(data)
        candidates, reasons = screen_sources(data, self.sources, family)
        own, *others = (shared.profile(data, code, family) for code in (0, *candidates))
        warn_of_wild_cells([own, *others], data.features)
        folds = data.folds_of(own.rows, seed, family.strata(data.y[own.rows]))
        members = [target := Member(0, own, conversion(own, own, rescale=False), folds)]
        for code, profile in zip(candidates, others, strict=True):
            folds = source_folds(data, profile.rows, target, family, seed)
            members.append(Member(code, profile, conversion(own, profile, self.standardize), folds))
        return members, reasons

    def _pooler(self, data: Training, shared: SharedFeatures) -> Callable[[Sequence[Member]], Pool]:
        family = self._working_family(data)

        def pool_of(members: Sequence[Member]) -> Pool:
            return Pool.of(
                data, members, Layout.of(members, shared.penalty_factor, self.fit_intercept), family
            )

        return pool_of

    def _record(
        self,
        data: Training,
        shared: SharedFeatures,
        members: Sequence[Member],
        reasons: dict[int, str],
        outcome: Outcome,
    ) -> None:
        own, layout = members[0].profile, outcome.pool.layout
        self._note_unused(data.features, layout.constant, shared.repeated)
        used = [member for member in members[1:] if outcome.sources[member.code].used]
        self.feature_range_ = coarse_range(covered_range(own, [(m.profile, m.conversion) for m in used]))
        self.feature_means_, self.feature_spreads_ = own.features.center, own.features.spread
        self.n_rows_, self.response_spread_ = own.size, own.response_spread
        self.source_report_ = source_table(data, reasons, outcome)
        self.sources_ = self.source_report_.source[self.source_report_.used].tolist()
        self.loss_change_, self.loss_change_error_ = outcome.loss_change
        self.member_weights_ = dict(zip(MEMBERS, outcome.fit.weights.tolist(), strict=True))
        self.selected_ = layout.columns[outcome.fit.strong]
        self._record_rows(TargetRows.of(data, [members[0], *used], outcome, shared))

    def _working_family(self, data: Training) -> Family:
        """The family to fit by. Stops before any fitting if the target cannot be cross-validated."""
        return self.outcome_family

    def _record_rows(self, rows: TargetRows) -> None:
        """The coefficients, and what the fit says of the target's rows."""
        family = rows.family
        coef, intercept = (rows.coef @ family.to_reported).T, rows.intercept @ family.to_reported
        self.coef_, self.intercept_ = (coef, intercept) if len(coef) > 1 else (coef[0], float(intercept[0]))
        self.residuals_ = np.full(rows.n_study_rows, np.nan)
        self.residuals_[rows.positions] = family.residuals(rows.y, rows.fitted, rows.weight)
        self.target_rows_ = rows

    @property
    def _classes(self) -> list[Any] | None:
        return None

    def _lent(self, labels: Sequence[Any] = ()) -> dict[Any, Coefficients]:
        if self.external is None:
            return {}
        if not isinstance(self.external, Mapping) or any(
            isinstance(lent, Real) for lent in self.external.values()
        ):
            raise InputError("`external` must give each lender a name, as in {'biobank': coefficients}.")
        for label in self.external.keys() & set(labels):
            raise InputError(f"{label!r} names both a cohort with rows and a lender in `external`.")
        return {label: Coefficients.of(lent, label) for label, lent in self.external.items()}

    def _loan(self, lent: Coefficients, label: Any, family: Family) -> Loan:
        places = lent.positions(self._feature_labels, "feature_names_in_" in vars(self), label)
        coef = np.where(places[:, None] < 0, np.nan, lent.by_output(family, self._classes, label)[places])
        spreads = (
            None if lent.feature_spreads is None else np.where(places < 0, 0.0, lent.feature_spreads[places])
        )
        return Loan(coef, lent.n_rows, spreads, lent.response_spread)

    def lend(self) -> Coefficients:
        """What this model gives another fit, as one of its `external` sources."""
        check_is_fitted(self)
        if "responses_" in vars(self):
            raise InputError("A panel has many responses. Lend one of its `models_`.")
        return Coefficients(
            np.atleast_2d(self.coef_).T,
            self._feature_labels if "feature_names_in_" in vars(self) else None,
            self._classes,
            self.n_rows_,
            vars(self).get("feature_spreads_"),  # a model of format 1 lacks these
            vars(self).get("response_spread_"),
        )

    def to_store(self, rows: bool) -> Self:
        model = super().to_store(rows)
        model.external = self._lent() or None  # a lent model may hold rows of its own
        if not rows:
            model.estimates_ = self._estimates()
        elif evidence := self._evidence():
            model.evidence_ = evidence
        return model

    def _evidence(self) -> list[Evidence]:
        """None remains in a model that was saved without its rows."""
        return (
            self.target_rows_.evidence() if "target_rows_" in vars(self) else vars(self).get("evidence_", [])
        )

    def _used_values(self, X: Floats, used: Ints) -> Floats:
        if "feature_means_" not in vars(self):  # a model of format 1 has nothing to fill a cell with
            return self._limited(as_matrix(X), used)
        return fill(self._limited(X, used), self.feature_means_[used])

    def fit_details(self) -> FitDetails:
        return FitDetails(
            target=self.target,
            sources=self.source_report_,
            loss_change=LossChange(self.loss_change_, self.loss_change_error_),
            member_weights=self.member_weights_,
            summarise=self.summary if self.n_rows_ >= MIN_ROWS_FOR_INTERVALS else None,
        )

    @property
    def selected_features_(self) -> list[str]:
        """The unpenalised features, and those with a strong effect. The others keep small coefficients."""
        return self._feature_labels[self.selected_].tolist()

    def _estimates(self) -> pd.DataFrame:
        """`debiased`'s rows for every feature, for one set of coefficients after another."""
        if "estimates_" not in vars(self):
            with blas_threads(1):
                self.estimates_ = pd.concat(map(debiased, self._evidence()), ignore_index=True)
        return self.estimates_

    def _positions_of(self, features: Any) -> Ints:
        names = self._feature_labels.tolist()
        if features is None:
            return np.arange(len(names))
        known, places = {name: place for place, name in enumerate(names)}, []
        for item in np.array(features, dtype=object, ndmin=1):
            if isinstance(item, str):
                terms = [item] if self.coding is None else self.coding.terms_of(item)
                places += [
                    known[term] if term in known else find_label("The feature", term, names) for term in terms
                ]
            else:
                check_range(position(0), position(len(names) - 1), features=item, whole=True)
                places.append(item - position(0))
        return np.array(places, int)

    def _summary_sets(self) -> pd.Index | None:
        """The names of the sets of coefficients, if there are several."""
        return None

    def summary(self, level: float = 0.95, features: Any = None) -> pd.DataFrame:
        """Debiased estimates with standard errors, confidence intervals and p-values, in input order.

        They rest on the target's rows, so a misleading source cannot narrow them, and they allow for `groups`
        and for unequal noise. `q_value` controls the false discovery rate over all features. A feature that
        is constant in the target, or that others determine exactly, gets NaN.

        Parameters
        ----------
        level : float
            The intervals' coverage.
        features : list of names or positions, optional
            Only these.
        """
        check_is_fitted(self)
        check_range(0.001, 0.999999, level=level)
        if self.n_rows_ < MIN_ROWS_FOR_INTERVALS:
            raise InputError(f"Intervals need at least {MIN_ROWS_FOR_INTERVALS} rows of the target.")
        names, sets = pd.Index(self._feature_labels, name="feature"), self._summary_sets()
        wanted = np.isin(np.arange(len(names)), self._positions_of(features))
        table = with_intervals(self._estimates(), level)
        table.index = names if sets is None else pd.MultiIndex.from_product([sets, names])
        return table[np.tile(wanted, len(table) // len(names))]

    def covariance(self, features: Any = None) -> pd.DataFrame:
        """The covariance matrix of `summary`'s estimates for these `features`. It needs the target's rows."""
        errors = self.summary().std_error.to_numpy()
        if self._summary_sets() is not None or not (evidence := self._evidence()):
            raise InputError(
                "A covariance needs one set of coefficients, and a model that was saved with its `rows`."
            )
        wanted = self._positions_of(features)
        require_memory(len(wanted) ** 2, 3, "This covariance matrix")
        names = self._feature_labels[wanted]
        matrix = correlation(evidence[0], wanted) * np.outer(errors[wanted], errors[wanted])
        return pd.DataFrame(matrix, names, names)
