"""PNLR and PtLR: penalised regression on one cohort."""

from typing import Any, Self

from sklearn.base import RegressorMixin

from omicferry.core.checks import as_seed
from omicferry.core.parallel import blas_threads
from omicferry.linear.pan.base import PenalisedModel


class PNLR(RegressorMixin, PenalisedModel):
    """The lasso or elastic net with normal errors. It minimises scikit-learn's objective::

        sum(w r^2) / (2 sum(w)) + alpha * sum_j pf_j (l1_ratio |b_j| + (1 - l1_ratio) b_j^2 / 2)

    Parameters
    ----------
    alpha : float, optional
        The penalty. By default cross-validation chooses it.
    alphas : array, optional
        Penalties to compare. By default they fall in steps of 15% until held-out loss turns up.
    rule : {"min", "1se"}
        Take the best penalty, or the largest within one standard error of it.
    l1_ratio : float
        1 is the lasso and 0 is ridge.
    penalty_factor : array or dict, optional
        Multiplies each feature's penalty. 0 keeps a feature in the model; infinity leaves it out.
    standardize : bool
        Penalise coefficients on the scale of features with unit variance.
    fit_intercept : bool
        Fit an unpenalised intercept.
    cv : int, splitter or list of (train, test) positions
        The folds.
    clip : bool
        In `predict`, limit each feature to its training range widened by its width on either side.
    tol, max_iter : float, int
        The precision of the optimality conditions on standardised data, and the cap on Newton or EM rounds.
    random_state : int, optional
        Seeds the folds.
    n_jobs : int, optional
        Threads for the matrix products.

    Attributes
    ----------
    coef_, intercept_, alpha_, selected_features_, unused_features_, residuals_
        The fit, in the data's own units.
    alphas_, coef_path_, cv_results_, alpha_min_, alpha_1se_
        The path and its held-out loss, when the penalty was cross-validated.
    """

    _family = "gaussian"

    def __init__(
        self,
        alpha: float | None = None,
        *,
        alphas: Any = None,
        rule: str = "min",
        l1_ratio: float = 1.0,
        penalty_factor: Any = None,
        standardize: bool = True,
        fit_intercept: bool = True,
        cv: Any = 5,
        clip: bool = True,
        tol: float = 1e-10,
        max_iter: int = 1000,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None, offset: Any = None
    ) -> Self:
        """Fit the model. Rows that share a `groups` value stay in one fold."""
        from omicferry.solver.design import Sample
        from omicferry.solver.fit import fit_penalised

        search = self._read_search()
        data = self._read_training(X, y, None, groups, sample_weight, offset)
        objective, rows = self._read_objective(data), data.rows_of(0)
        folds = data.folds_of(rows, as_seed(self.random_state)) if self.alpha is None else None
        with blas_threads(self.n_jobs):
            sample = Sample(data.X, rows, data.y[rows], data.weight[rows], data.offset[rows])
            fit = fit_penalised(sample, objective, search, folds)
            self._record_fit(fit, data.y - data.offset - data.X @ fit.coef - fit.intercepts[0])
        self._record_coefficients(fit.coef, fit.intercepts[0], fit.n_unconverged)
        return self


class PtLR(PNLR):
    """Penalised regression with Student-t errors, by EM (Algorithm 1 of Pan et al. 2025).

    The solution is `PNLR`'s with each row's weight multiplied by tau = (df + 1) / (df + r^2 / scale^2),
    where the scale and degrees of freedom maximise the likelihood of the residuals. With `alpha` or `alphas`
    given, those are the training residuals. Otherwise they are the out-of-fold ones, because training
    residuals understate the scale when features outnumber rows.

    Parameters
    ----------
    df : float, optional
        The degrees of freedom. By default they are estimated. The other parameters are `PNLR`'s.

    Attributes
    ----------
    scale_, df_ : float
        The error distribution.
    weights_ : array
        Each training row's tau. They average 1, and an outlier's is near 0.
    """

    _family = "t"

    def __init__(
        self,
        alpha: float | None = None,
        df: float | None = None,
        *,
        alphas: Any = None,
        rule: str = "min",
        l1_ratio: float = 1.0,
        penalty_factor: Any = None,
        standardize: bool = True,
        fit_intercept: bool = True,
        cv: Any = 5,
        clip: bool = True,
        tol: float = 1e-10,
        max_iter: int = 1000,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())
