"""Fit batches of a large panel's responses, with the sources' work done jointly."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from omicferry.core.folds import Folds
from omicferry.core.parallel import Workers
from omicferry.linear.base import Training
from omicferry.linear.profiles import warn_of_wild_cells
from omicferry.linear.recommended.base import RecommendedModel
from omicferry.linear.recommended.hierarchy import Rotation
from omicferry.linear.recommended.joint import MAX_LOST, JointFit, JointSources, response_units
from omicferry.linear.recommended.method import Outcome, fit_lent
from omicferry.linear.recommended.pooling import Layout, Member, Pool, source_folds
from omicferry.linear.recommended.responses import Columns, Response, read_columns
from omicferry.linear.recommended.shared import SharedFeatures
from omicferry.linear.units import Conversion


class JointFitter:
    """A `sample` of the responses sets the cohorts' units and variances."""

    def __init__(
        self,
        blank: RecommendedModel,
        data: Training,
        shared: SharedFeatures,
        sample: Sequence[Response],
        seed: int,
        workers: Workers,
    ) -> None:
        self.blank, self.shared = blank, shared
        data = replace(data, y=np.zeros(len(data.y)))
        codes = [0, *sorted({code for response in sample for code in response.sources})]
        columns = workers.map(lambda code: read_columns(sample, shared, code, blank.standardize), codes)
        unit, family = response_units(columns[1:]), blank.outcome_family
        self.members: list[Member] = []
        for code, own in zip(codes, columns, strict=True):
            self.members.append(self._typical_member(data, code, own._replace(tamed=own.tamed / unit), seed))
        warn_of_wild_cells([member.profile for member in self.members], data.features)
        self.layout = Layout.of(self.members, shared.penalty_factor, fit_intercept=True)

        def rotation(member: Member) -> Rotation:
            cohort = self.layout.cohort(data, member, family, response_unit=1.0)
            cohort = cohort.with_response(member.profile.response)
            # Only the rotated rows are kept.
            return Rotation(cohort, np.ones(cohort.X.shape[1])).of(replace(cohort, X=cohort.X[:0].copy()))

        self.sources = JointSources(workers.map(rotation, self.members), [own.seen for own in columns])

    def _typical_member(self, data: Training, code: int, columns: Columns, seed: int) -> Member:
        """All the cohort's rows, with the sample's responses."""
        rows, family = self.shared.rows[code], self.blank.outcome_family
        profile = self.shared.profile(data, code, family)
        folds = source_folds(data, rows, self.members[0], family, seed) if code else data.folds_of(rows, seed)
        return Member(code, profile._replace(response=columns.tamed), Conversion(columns.factors, 1.0), folds)

    def fit(self, responses: Sequence[Response]) -> JointFit:
        codes = [member.code for member in self.members[1:]]
        columns = [read_columns(responses, self.shared, code, self.blank.standardize) for code in codes]
        return JointFit(self.sources, columns, np.array([each.family.heavy_tailed for each in responses]))

    def finish(self, fit: JointFit, column: int, response: Response) -> tuple[list[Member], Outcome] | None:
        """The cohorts considered, and the outcome. None if the response does not suit the `fit`."""
        target, *sources = self.members
        data, codes = response.data, [source.code for source in sources]
        seen = data.weight[target.profile.rows] > 0
        folds = Folds(target.folds.train[:, seen], target.folds.test[:, seen])
        if (
            1 - seen.mean() > MAX_LOST
            or not folds.test.any(axis=1).all()
            or set(response.sources) - set(codes)
        ):
            return None
        target = target._replace(profile=response.target, folds=folds)
        pool = Pool.of(data, [target], self.layout, response.family)
        if (lent := fit.lend(column, pool)) is None:
            return None
        with Workers() as serial:
            outcome = fit_lent(self.blank._pooler(data, self.shared)([target]), pool, lent, codes, serial)
        considered = [source for source in sources if source.code in response.sources]
        verdicts = {source.code: outcome.sources[source.code] for source in considered}
        return [target, *considered], outcome._replace(sources=verdicts)
