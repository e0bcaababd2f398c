"""Fit a panel's responses in batches: each by itself on small data, and else with the sources' work done jointly."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import chain
from math import ceil
from typing import Any

import numpy as np
from joblib import effective_n_jobs

from omicferry.core.errors import InputError, holding_warnings
from omicferry.core.memory import memory_limit
from omicferry.core.parallel import Workers
from omicferry.core.processes import ProcessWorkers
from omicferry.families import Family
from omicferry.linear.base import COPIES_WITH_SOURCES, Training
from omicferry.linear.cohorts import screen_sources
from omicferry.linear.recommended.base import RecommendedModel
from omicferry.linear.recommended.condensing import work
from omicferry.linear.recommended.joint_fitter import JointFitter
from omicferry.linear.recommended.panel import Part
from omicferry.linear.recommended.responses import Response
from omicferry.linear.recommended.shared import SharedFeatures
from omicferry.solver.noise import with_noise

MIN_WORK, MIN_RESPONSES = 1e9, 10  # below either, separate fits are quick enough
JOINT_BATCH = 25  # responses in one set of matrix products, and in the sample that sets their variances
SEPARATE_BATCHES = 50
PROCESS_BYTES = 3e8  # of its libraries


def _batches(numbers: Sequence[int], count: int) -> list[list[int]]:
    return [batch.tolist() for batch in np.array_split(numbers, count) if len(batch)]


def _load_kernels(family: Family) -> None:
    y = np.arange(3.0)
    with_noise(family, y, np.zeros_like(y), np.ones_like(y))


class PanelFitter:
    def __init__(
        self, blank: RecommendedModel, names: Sequence[Any], data: Training, shared: SharedFeatures, seed: int
    ) -> None:
        self.blank, self.names, self.data, self.shared, self.seed = blank, names, data, shared, seed
        room = memory_limit() // (PROCESS_BYTES + COPIES_WITH_SOURCES * data.X.nbytes)
        self.n_jobs = min(effective_n_jobs(blank.n_jobs), max(int(room), 1))

    def fit(self) -> Iterator[Part]:
        left, title = set(range(len(self.names))), f"Fitting {len(self.names):,} responses"
        prepare = partial(_load_kernels, self.blank.outcome_family)
        with ProcessWorkers(self.n_jobs, self.blank.progress, title, prepare, tasks_ahead=1) as workers:
            for part in self._fit_all_jointly(workers) if self._is_large() else ():
                left -= set(part.numbers)
                yield part
            if left:
                yield from workers.stream(self._fit_separately, _batches(sorted(left), SEPARATE_BATCHES))

    def _is_large(self) -> bool:
        return (
            self.blank.outcome_family.continuous
            and self.blank.fit_intercept
            and len(self.names) >= MIN_RESPONSES
            and work(*self.data.X.shape) >= MIN_WORK
        )

    @contextmanager
    def _naming(self, number: int) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(f"For the response {self.names[number]!r}: {error}") from None

    def _training(self, number: int) -> Training:
        """Rows that lack the response get weight 0."""
        missing = np.isnan(y := self.data.y[:, number])
        return replace(
            self.data, y=np.where(missing, 0.0, y), weight=np.where(missing, 0.0, self.data.weight)
        )

    def _fit_alone(self, number: int) -> RecommendedModel:
        model = copy(self.blank)
        with self._naming(number), Workers() as serial:
            model._fit_response(self._training(number), self.shared, self.seed, serial)
        return model

    def _fit_separately(self, numbers: list[int]) -> Part:
        return Part.of({number: self._fit_alone(number) for number in numbers})

    def _response(self, number: int) -> Response:
        data = self._training(number)
        with self._naming(number):
            family = self.blank._working_family(data)
            sources, reasons = screen_sources(data, self.blank.sources, family)
        return Response(data, family, self.shared.profile(data, 0, family), sources, reasons)

    def _sample(self) -> list[Response]:
        """Evenly spaced responses, and the fullest in each cohort."""
        spaced = np.linspace(0, len(self.names) - 1, JOINT_BATCH).round().astype(int)
        fullest = (np.isnan(self.data.y[rows]).sum(axis=0).argmin() for rows in self.shared.rows.values())
        with holding_warnings():  # each response is read again in its batch
            return [self._response(number) for number in sorted(set(chain(spaced, fullest)))]

    def _fit_all_jointly(self, workers: ProcessWorkers) -> Iterator[Part]:
        """Of the responses that suit a joint fit."""
        workers.start()
        sample, numbers = self._sample(), range(len(self.names))
        if not any(response.sources for response in sample):
            return
        with Workers(self.blank.n_jobs) as threads:
            joint = JointFitter(self.blank, self.data, self.shared, sample, self.seed, threads)
        del sample
        batches = _batches(numbers, ceil(len(numbers) / JOINT_BATCH))
        yield from filter(None, workers.stream(partial(self._fit_jointly, joint), batches))

    def _fit_jointly(self, joint: JointFitter, numbers: list[int]) -> Part | None:
        responses, models = [self._response(number) for number in numbers], {}
        fit = joint.fit(responses)
        for column, (number, response) in enumerate(zip(numbers, responses, strict=True)):
            with self._naming(number):
                if (finished := joint.finish(fit, column, response)) is not None:
                    members, outcome = finished
                    models[number] = model = copy(self.blank)
                    model._record(response.data, self.shared, members, response.reasons, outcome)
        if (
            self.n_jobs > 1
        ):  # A single worker fits the others at the end, once the joint fit's memory is free.
            models |= {number: self._fit_alone(number) for number in numbers if number not in models}
        return Part.of(models) if models else None
