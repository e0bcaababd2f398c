"""A fitted linear model as a result."""

from typing import Any

import numpy as np
import pandas as pd

from omicferry.assess.result import Result, Section
from omicferry.core.errors import InputError, counted, listing, position
from omicferry.data.study import Study
from omicferry.linear.base import is_fitted_linear
from omicferry.report.effects import forest_table

OUTLIER_WEIGHT = 0.25
OUTLIER_DEVIATIONS = 3.0
CLEAR_ERRORS = 2.0  # standard errors by which the loss must fall
N_LARGEST = 20
N_NAMED_SOURCES, N_NAMED_SHARES, N_NAMED_OUTLIERS = 30, 5, 5
SOURCE_COLUMNS = ["source", "rows", "used", "reason"]  # those that every source report has


class FitResult(Result):
    """The `study` that the model was fitted to, if given, names its samples, cohorts and dropped features."""

    def __init__(self, model: Any, study: Study | None = None) -> None:
        if not is_fitted_linear(model):
            raise InputError(
                "A report needs a fitted linear model, or the result of compare, audit or sweep."
            )
        self.model, self.study, self.details = model, study, model.fit_details()
        self.sources = (
            pd.DataFrame(columns=SOURCE_COLUMNS) if self.details.sources is None else self.details.sources
        )
        self.notes, self.settings = [], model.get_params(deep=False)

    def tables(self) -> dict[str, pd.DataFrame]:
        """A row for every feature, source and training sample."""
        by_output = self.details.sources_by_output
        return {
            "coefficients": self._estimates().reset_index(),
            "selected": self._selected().reset_index(),
            "sources": self.sources if by_output is None else by_output,
            "samples": self._samples() if by_output is None else self._panel_samples(),
        }

    def findings(self) -> list[str]:
        features = counted(len(self.model.terms_), "feature")
        selection = f"It selects {len(self.model.selected_features_):,} of {features}."
        if (by_output := self.details.selected_by_output) is not None:
            sizes = [len(names) for names in by_output]
            selection = (
                f"Its {len(sizes):,} responses each select {min(sizes):,} to {max(sizes):,} of {features}."
            )
        return [*self._source_findings(), *self._outcome_findings(), selection]

    def figure(self, ax: Any = None) -> Any:
        """Draw the largest effects. Returns the figure."""
        from omicferry.report import figures

        return figures.coefficients(self.model, ax, N_LARGEST)

    def title(self) -> str:
        preparation, target = self.model.preparation, self.details.target
        response = "the response" if preparation is None else preparation.response
        return f"A model of {response}" + ("" if target is None else f" in {target}")

    def sections(self) -> list[Section]:
        from omicferry.report import figures

        model, details, sections = self.model, self.details, []
        if len(self.sources):
            about = "Which cohorts lent to the target, and why the others did not."
            sections.append(Section("Sources", about, figures.sources(model), self.sources))
        if details.risk_curves is not None:
            about = (
                "Kaplan-Meier curves of the target's rows, in equal groups by their out-of-fold risk scores."
            )
            sections.append(Section("Risk groups", about, figures.risk_groups(model)))
        sections.append(self._features())
        if details.summarise is not None and (ratio := model.outcome_family.ratio_name):
            about = (
                f"The {ratio} for a unit of each selected or largest feature, with its 95% interval. "
                "These rest on the target's rows, and so differ from the model's coefficients."
            )
            if details.outputs is not None and model.outcome_family.categorical:
                about += f" Each class is set against {model.classes_[0]}."
            table = forest_table(model)
            sections.append(Section(f"{ratio.capitalize()}s", about, figures.forest(model), table))
        if self._has_rows and not model.outcome_family.censored:
            about = "Training residuals, and the samples that stand out."
            if model.outcome_family.heavy_tailed:
                about += " A weight near 1 is ordinary."
            density = figures.residuals(model) if model.outcome_family.continuous else None
            sections.append(Section("Outliers", about, density, self._outliers()))
        if details.penalty_curve is not None:
            about = "Held-out loss and its standard error along the path."
            sections.append(Section("Penalty", about, figures.cv_curve(model)))
        if details.member_weights:
            members = pd.Series(details.member_weights).rename_axis("fit").to_frame("weight")
            about = (
                "The model is this weighted sum of linear fits. The target's held-out rows set the weights."
            )
            sections.append(Section("Blend", about, table=members))
        return sections

    def _features(self) -> Section:
        model, largest = self.model, self._selected().sort_values(key=np.abs, ascending=False).head(N_LARGEST)
        about = "The largest effects, then the largest selected coefficients, in the target's own units."
        if np.ndim(model.intercept_) == 0 and not model.outcome_family.censored:
            about += f" The intercept is {model.intercept_:.6g}."
        return Section("Features", about, self.figure(), largest.to_frame())

    def _selected(self) -> pd.Series:
        estimates, by_output = self._estimates(), self.details.selected_by_output
        features = estimates.index.get_level_values("feature")
        if by_output is None:
            return estimates[features.isin(self.model.selected_features_)]
        one_output = features[: len(features) // len(by_output)]
        return estimates[np.concatenate([one_output.isin(names) for names in by_output])]

    def _estimates(self) -> pd.Series:
        """By feature or, if `coef_` has several rows, by class or response and then by feature."""
        table = pd.DataFrame(np.atleast_2d(self.model.coef_), self.details.outputs, self.model.terms_)
        if self.study is not None and self.model.coding is None:
            table = table.reindex(columns=self.study.features, fill_value=0.0)
        table = table.rename_axis(columns="feature")
        estimates = table.squeeze("index") if self.details.outputs is None else table.stack(future_stack=True)
        return estimates.rename("estimate")

    @property
    def _has_rows(self) -> bool:
        """A model that was saved without its rows has no residuals."""
        return "residuals_" in vars(self.model)

    def _samples(self) -> pd.DataFrame:
        if not self._has_rows:
            return pd.DataFrame(columns=["sample", "residual"])
        residuals = self.model.residuals_
        if self.study is None:
            table = pd.DataFrame({"sample": np.arange(len(residuals)) + position(0)})
        else:
            table = pd.DataFrame({"sample": self.study.samples, "cohort": self.study.domain})
        table["residual"] = residuals
        return table.assign(weight=self.model.weights_) if self.model.outcome_family.heavy_tailed else table

    def _panel_samples(self) -> pd.DataFrame:
        """For each response, the samples that have a residual."""
        tables = {
            response: FitResult(model, self.study)._samples().dropna(subset="residual")
            for response, model in zip(self.model.responses_, self.model.models_, strict=True)
        }
        return pd.concat(tables, names=["response"]).reset_index("response").reset_index(drop=True)

    def _outliers(self) -> pd.DataFrame:
        """The samples that a t fit mostly ignored or, in other fits, those over three deviations out."""
        samples = self._samples()
        if self.model.outcome_family.heavy_tailed:
            return samples[samples.weight < OUTLIER_WEIGHT].sort_values("weight")
        spread = np.sqrt(samples.residual.pow(2).mean())  # about 0, as those of several classes have no sign
        far = samples.residual.abs() > OUTLIER_DEVIATIONS * spread
        return samples[far].sort_values("residual", key=np.abs, ascending=False)

    def _outcome_findings(self) -> list[str]:
        family, found = self.model.outcome_family, []
        if family.censored:
            return [
                "This Cox model gives each sample's log relative hazard: the higher, the sooner the event."
            ]
        if family.categorical:
            first, second, *others = classes = self.model.classes_
            modelled = f"each of {listing(classes)}" if others else f"{second}, against {first}"
            found.append(f"This {family.name} model gives the probability of {modelled}.")
        return [*found, self._outlier_finding()] if self._has_rows else found

    def _outlier_finding(self) -> str:
        flagged, n_fitted = self._outliers(), np.isfinite(self.model.residuals_).sum()
        if flagged.empty:
            return "No sample stands out as an outlier."
        resists = self.model.outcome_family.heavy_tailed
        fate = "They count for little in the fit." if resists else "This model does not resist them."
        names = listing(flagged["sample"], N_NAMED_OUTLIERS)
        if self.model.outcome_family.categorical:
            return f"The model least expected the labels of {len(flagged):,} of {n_fitted:,} fitted samples: {names}."
        return f"{len(flagged):,} of {n_fitted:,} fitted samples stand out as outliers: {names}. {fate}"

    def _source_findings(self) -> list[str]:
        report = self.sources
        if report.empty:
            return ["This model uses one cohort and borrows from no other."]
        used = report.source[report.used]
        if used.empty:
            return ["No source helped, so the model rests on the target alone."]
        return [
            self._whether_borrowing_helped(),
            f"It borrows from {len(used)} of {counted(len(report), 'source')}: {listing(used, N_NAMED_SOURCES)}.",
            *self._share_finding(),
        ]

    def _share_finding(self) -> list[str]:
        if "share" not in self.sources:
            return []
        shares = self.sources[self.sources.used].sort_values("share", ascending=False)
        largest = listing((f"{row.source} {row.share:.0%}" for row in shares.itertuples()), N_NAMED_SHARES)
        return [f"The sources supply {shares.share.sum():.0%} of the model: {largest}."]

    def _whether_borrowing_helped(self) -> str:
        if (loss := self.details.loss_change) is None:
            return "The sources were used without testing whether they help; compare does that."
        clear = loss.change < -CLEAR_ERRORS * loss.std_error
        verdict = "Transfer appears to help." if clear else "It is unclear whether transfer helps."
        lender = "The sources" if loss.source is None else f"The best source, {loss.source},"
        return (
            f"{verdict} {lender} changed the target's cross-validated loss by {loss.change:+.3f} "
            f"(standard error {loss.std_error:.3f}). "
            "The same rows tuned the model, which flatters it; compare gives an unbiased test."
        )
