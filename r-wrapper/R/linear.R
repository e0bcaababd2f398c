#' Penalised regression on one cohort
#'
#' `pnlr()` is the lasso or elastic net with normal errors. `ptlr()` takes Student-t errors, and so resists outliers
#' (Pan et al. 2025, Algorithm 1).
#'
#' @param x A matrix, sparse matrix or data frame of features with a row per sample, or a formula. In a formula, `.`
#'   is every column but those in other roles, identifiers, row numbers, flags such as `batch`, clinical outcomes
#'   such as `OS_time`, and a leading or trailing block named like the response; add one by name to use it.
#'   It also skips factors with one level. A column named like `donor`, `patient` or `case_id`, or PLINK's `FID`, is the
#'   default of `groups`.
#' @param y The response.
#' @param data The data frame for a formula. `domain`, `groups`, `weights` and `offset` may name its columns.
#' @param lambda The penalty. By default cross-validation chooses it.
#' @param df The errors' degrees of freedom. By default they are estimated.
#' @param groups Each row's donor or patient, who is never on both sides of a split.
#' @param weights Row weights. Whole numbers count as repeated rows.
#' @param offset A known term of the linear predictor. `predict()` evaluates the same expression in `newdata`.
#' @param subset The rows to use, as in [stats::glm()].
#' @param na.action As in [stats::glm()]; the rows left out are counted. A formula's default is R's, except that
#'   [transfer_regression()] and its kin lose no row for a missing feature. A matrix has no default.
#' @param lambdas Penalties to compare. By default they fall in steps of 15% until held-out loss turns up.
#' @param rule `"min"` for the best penalty, or `"1se"` for the largest within a standard error of it.
#' @param l1_ratio 1 is the lasso and 0 is ridge.
#' @param penalty_factor Multiplies each feature's penalty. 0 keeps a feature in, `Inf` out. Give one for each column
#'   of the model matrix but the intercept, or name features or a formula's terms: a factor stands for all its levels.
#' @param standardize Work on the scale of unit variance, and put each source in the target's units.
#' @param fit_intercept Fit an intercept for each cohort.
#' @param cv The number of folds, each row's fold, or a list like [target_kfold()]'s.
#' @param clip In prediction, limit each feature to its training range widened by its width on either side.
#' @param tol,max_iter The precision of the optimality conditions, and the cap on rounds.
#' @param seed A whole number. By default it is drawn from R's stream, so [set.seed()] works.
#' @param n_jobs Parallel workers. The result does not depend on it.
#' @param ... glmnet's names for some of these: `alpha` (for `l1_ratio`), `nfolds`, `foldid`, `intercept`,
#'   `penalty.factor`, and glmtrans's `cores`.
#' @return A fit: a plain list, with the methods in [omicferry_fit]. `cv_results` holds the path's held-out loss,
#'   and for t errors `weights` shows the outliers.
#' @examples
#' fit <- ptlr(mpg ~ ., data = mtcars, seed = 1)
#' coef(fit)
#' @export
pnlr <- function(x = NULL, y = NULL, data = NULL, lambda = NULL, groups = NULL, weights = NULL, offset = NULL,
                 lambdas = NULL, rule = "min", l1_ratio = 1, penalty_factor = NULL, standardize = TRUE,
                 fit_intercept = TRUE, cv = 5, clip = TRUE, tol = 1e-10, max_iter = 1000, seed = NULL, n_jobs = NULL,
                 subset = NULL, na.action = NULL, ...) { # nolint: object_name_linter.
  fit_estimator("PNLR", ...)
}

#' @rdname pnlr
#' @export
ptlr <- function(x = NULL, y = NULL, data = NULL, lambda = NULL, df = NULL, groups = NULL, weights = NULL,
                 offset = NULL, lambdas = NULL, rule = "min", l1_ratio = 1, penalty_factor = NULL, standardize = TRUE,
                 fit_intercept = TRUE, cv = 5, clip = TRUE, tol = 1e-10, max_iter = 1000, seed = NULL, n_jobs = NULL,
                 subset = NULL, na.action = NULL, ...) { # nolint: object_name_linter.
  fit_estimator("PtLR", ...)
}

#' Three-step transfer regression
#'
#' Algorithms 2 and 3 of Pan et al. (2025), with normal or Student-t errors.
#'
#' @inheritParams pnlr
#' @param domain Each row's cohort.
#' @param target The cohort to build the model for. As in glmtrans, it may instead be `list(x, y)`.
#' @param source With such a `target`, a list of sources, each `list(x, y)`. All the lists may also hold
#'   `weights`, `offset` and `groups`.
#' @param sources `"detect"`, `"all"`, or the labels of the sources to use.
#' @param threshold Detection keeps a source whose loss change is below this many standard errors.
#' @param progress Show progress. By default it shows for long work in interactive sessions.
#' @return A fit, as from [pnlr()]. `sources` are those used, and `source_report` says why.
#' @examples
#' d <- simulate_regression(2, n_sources = 3, n_features = 50, seed = 1)
#' trans_ptlr(d$x, d$y, domain = d$domain, target = "target", seed = 1)
#' @export
trans_pnlr <- function(x = NULL, y = NULL, domain = NULL, target = NULL, groups = NULL, data = NULL, source = NULL,
                       sources = "detect", threshold = 0.1, lambda = NULL, weights = NULL, offset = NULL,
                       rule = "min", l1_ratio = 1, penalty_factor = NULL, standardize = TRUE, fit_intercept = TRUE,
                       cv = 5, clip = TRUE, tol = 1e-10, max_iter = 1000, seed = NULL, n_jobs = NULL, progress = NULL,
                       subset = NULL, na.action = NULL, ...) { # nolint: object_name_linter.
  fit_estimator("TransPNLR", ...)
}

#' @rdname trans_pnlr
#' @export
trans_ptlr <- function(x = NULL, y = NULL, domain = NULL, target = NULL, groups = NULL, data = NULL, source = NULL,
                       sources = "detect", df = NULL, threshold = 0.1, lambda = NULL, weights = NULL, offset = NULL,
                       rule = "min", l1_ratio = 1, penalty_factor = NULL, standardize = TRUE, fit_intercept = TRUE,
                       cv = 5, clip = TRUE, tol = 1e-10, max_iter = 1000, seed = NULL, n_jobs = NULL, progress = NULL,
                       subset = NULL, na.action = NULL, ...) { # nolint: object_name_linter.
  fit_estimator("TransPtLR", ...)
}
