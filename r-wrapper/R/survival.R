#' Transfer for censored times
#'
#' The model of [transfer_regression()] as Cox regression, with a baseline hazard for each cohort and Efron's ties. With
#' one cohort and every `penalty_factor` 0, its coefficients and survival curves are `coxph()`'s.
#'
#' @inheritParams transfer_regression
#' @param y A right-censored `Surv` object, or two columns of time and event. A formula has `Surv(time, event)` on its
#'   left. `concordance()` needs `y` only if `newdata` does not hold it.
#' @param object A fit of `transfer_survival()`.
#' @param newdata The rows to score. By default the target's training rows, which flatter the model.
#' @param ... glmnet's `nfolds`, `foldid` and `penalty.factor`, and glmtrans's `cores`. `concordance()` takes none.
#' @return A fit, whose coefficients are log hazard ratios. [predict()][predict.omicferry_fit] gives risks and survival
#'   curves, [tidy()][omicferry_fit] hazard ratios, and [plot()][omicferry_plots] Kaplan-Meier curves and a forest plot.
#'   `baseline` is the cumulative hazard of the target's average row. `concordance()` gives survival's own object.
#' @examplesIf requireNamespace("survival", quietly = TRUE)
#' library(survival)
#' deaths <- subset(colon, etype == 2)
#' fit <- transfer_survival(Surv(time, status) ~ rx + age + nodes + extent, deaths, domain = obstruct, target = 1,
#'                          penalty_factor = c(rx = 0), seed = 1)
#' tidy(fit, conf.int = TRUE, exponentiate = TRUE)
#' predict(fit, deaths[1:3, ], times = c(365, 1095))
#' concordance(fit)
#' plot(fit, "survival")
#' @export
transfer_survival <- function(x = NULL, y = NULL, domain = NULL, target = NULL, groups = NULL, data = NULL,
                              source = NULL, sources = "detect", weights = NULL, offset = NULL, penalty_factor = NULL,
                              standardize = TRUE, cv = 5, clip = TRUE, seed = NULL, n_jobs = NULL, progress = NULL,
                              subset = NULL, na.action = NULL, external = NULL, ...) { # nolint: object_name_linter.
  fit_estimator("TransferSurvival", ...)
}

#' @rdname transfer_survival
#' @exportS3Method survival::concordance
concordance.omicferry_fit <- function(object, newdata = NULL, y = NULL, # nolint: object_name_linter.
                                      weights = NULL, offset = NULL, ...) {
  refuse_others(...)
  object <- migrated(object)
  if (!object$censored) abort("Concordance is for fits of transfer_survival().")
  frame <- environment()
  given <- lapply(c(y = "y", weights = "weights", offset = "offset"), function(name) {
    row_argument(name, frame, if (is.list(newdata)) newdata)$value
  })
  scored <- if (is.null(newdata)) training_risks(object, given) else new_risks(object, newdata, given)
  found <- survival::concordance(y ~ risk, scored, weights = weights, reverse = TRUE)
  found$call <- NULL
  found
}

training_risks <- function(fit, given) {
  if (length(unlist(given))) abort("`y`, `weights` and `offset` go with `newdata`. The training rows have their own.")
  list(y = as_surv(recorded(fit, "y")), risk = fit$fitted, weights = fit$prior_weights)
}

new_risks <- function(fit, newdata, given) {
  y <- given[["y"]]
  if (is.null(y)) {
    response <- fit$design$formula[[2]]
    is_held <- !is.null(response) && all(all.vars(response) %in% names(newdata))
    if (!is_held) abort("Give the follow-up of `newdata` as `y`.")
    y <- eval(response, newdata, environment(fit$design$terms))
  }
  risk <- predictions(fit, newdata, "link", given[["offset"]])
  list(y = as_surv(y), risk = risk, weights = given[["weights"]] %||% rep(1, length(risk)))
}

as_surv <- function(y) {
  follow_up <- call_python("follow_up", list(y = read_response(y, "TransferSurvival")$y))
  colnames(follow_up) <- c("time", "status")
  survival::Surv(follow_up[, "time"], follow_up[, "status"])
}

survival_curves <- function(fit, newdata, offset, times) {
  if (is.null(newdata) || !length(times)) abort("Survival needs `newdata` and `times`, in predict().")
  rows <- new_rows(fit, newdata, offset)
  named_rows(ask_about_rows("predict_survival", fit, rows, times = times), rows$names, as.character(times))
}

survival_residuals <- function(fit, type) {
  type <- match.arg(type, c("martingale", "deviance"))
  event <- recorded(fit, "y")[, "status"]
  martingale <- stats::setNames(fit$residuals[fit$in_target], names(fit$fitted))
  if (type == "martingale") return(martingale)
  sign(martingale) * sqrt(-2 * (martingale + ifelse(event == 0, 0, log(event - martingale))))
}
