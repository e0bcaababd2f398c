#' Methods for fits
#'
#' Fits are plain lists that survive [saveRDS()], and open in later versions. Like [stats::lm()]'s, they hold their
#' data. See also [predict.omicferry_fit()], [omicferry_training] and [omicferry_plots].
#'
#' @param object,x A fit.
#' @param parm,features Names or positions of the features wanted. A factor stands for all its levels.
#' @param level,conf.level The intervals' coverage.
#' @param conf.int Give debiased estimates with intervals, for [transfer_regression()] and its kin. They differ from
#'   the penalised coefficients. `q.value` controls the false discovery rate over all features.
#' @param exponentiate Give odds, rate or hazard ratios.
#' @param digits Significant digits.
#' @param ... Any other argument is an error.
#' @return `tidy()` gives a row per term, and `glance()` one row. `vcov()` gives the covariance of the debiased
#'   estimates, which have no intercept. With several responses or more than two classes, `coef()` has a column for
#'   each and tables gain a column `response` or `class`. Debiased estimates compare each class with the first.
#' @examples
#' fit <- transfer_regression(mpg ~ ., data = mtcars, seed = 1)
#' tidy(fit, conf.int = TRUE)
#' glance(fit)
#' @name omicferry_fit
NULL

#' @rdname omicferry_fit
#' @export
coef.omicferry_linear <- function(object, ...) {
  refuse_others(...)
  object <- migrated(object)
  if (object$censored) return(object$coef)
  if (is.matrix(object$coef)) return(rbind("(Intercept)" = object$intercept, object$coef))
  c("(Intercept)" = object$intercept, object$coef)
}

is_recommended <- function(fit) fit$kind %in% recommended_kinds

require_intervals <- function(fit) {
  if (!is_recommended(fit)) abort("Standard errors come from transfer_regression() and its kin.")
}

feature_names <- function(fit, features) {
  names <- if (is.null(features)) fit$features else if (is.character(features)) features else fit$features[features]
  if (anyNA(names) || !length(names)) abort("Choose features by name, or among positions 1 to ", fit$n_features_in, ".")
  if (is.null(features)) return(names)
  by_level <- function(name) if (name %in% names(fit$levels)) paste0(name, fit$levels[[name]][-1]) else name
  unlist(lapply(names, by_level), use.names = FALSE)
}

debiased <- function(fit, level, features = NULL) {
  require_intervals(fit)
  wanted <- if (!is.null(features)) as.list(feature_names(fit, features))
  table <- call_python("summary", list(model = fit$archive, level = level, features = wanted))
  reference <- if (has_many_classes(fit)) as.character(fit$classes[1])
  tibble::new_tibble(table, class = "omicferry_estimates", reference = reference)
}

# The lines above a printed table, whose numbers could otherwise be taken for the coefficients.
#' @exportS3Method tibble::tbl_sum
tbl_sum.omicferry_estimates <- function(x, ...) { # nolint: object_name_linter.
  c(NextMethod(), Estimates = "debiased on the target's rows, so they differ from coef()",
    "Reference class" = attr(x, "reference"))
}

#' @rdname omicferry_fit
#' @export
confint.omicferry_linear <- function(object, parm = NULL, level = 0.95, ...) {
  refuse_others(...)
  object <- migrated(object)
  table <- debiased(object, level, parm)
  tails <- paste(format(100 * (1 + c(-1, 1) * level) / 2, trim = TRUE), "%")
  limits <- matrix(c(table$low, table$high), ncol = 2, dimnames = list(estimate_labels(table), tails))
  if (is.matrix(object$coef)) limits else limits[feature_names(object, parm), , drop = FALSE]
}

# The column that tells sets of coefficients apart, if a table has one.
set_column <- function(table) intersect(c("response", "class"), names(table))

estimate_labels <- function(table) do.call(paste, c(unname(table[c(set_column(table), "feature")]), sep = ":"))

#' @rdname omicferry_fit
#' @exportS3Method stats::vcov
vcov.omicferry_fit <- function(object, features = NULL, ...) {
  refuse_others(...)
  object <- migrated(object)
  require_intervals(object)
  names <- feature_names(object, features)
  covariance <- call_python("covariance", list(model = object$archive, features = as.list(names)))
  matrix(covariance, length(names), dimnames = list(names, names))
}

#' @rdname omicferry_fit
#' @export
summary.omicferry_fit <- function(object, level = 0.95, features = NULL, ...) {
  refuse_others(...)
  object <- migrated(object)
  if (is_recommended(object) || !missing(level) || !is.null(features)) return(debiased(object, level, features))
  if (is.null(object$coef)) return(glance(object))
  terms <- tidy(object)
  terms[terms$estimate != 0, ]
}

#' @rdname omicferry_fit
#' @export
print.omicferry_fit <- function(x, digits = 3, ...) {
  refuse_others(...)
  fit <- migrated(x)
  cat(fit$kind, if (!is.null(fit$target)) paste("for", fit$target), "with", fit$n_features_in, "features\n")
  writeLines(as.character(fit$notes))
  if (!is.null(fit$responses)) cat(length(fit$responses), " responses: ", listing(fit$responses), "\n", sep = "")
  if (!is.null(fit$coef)) {
    cat("Selected ", length(fit$selected_features), if (!is.null(fit$responses)) " for at least one response", ": ",
        listing(fit$selected_features), "\n", sep = "")
  }
  if (!is.null(fit$df)) {
    cat(sprintf("Student-t errors: scale %.*g, %.*g degrees of freedom\n", digits, fit$scale, digits, fit$df))
  }
  sources <- fit$source_summary %||% fit$source_report
  if (NROW(sources)) print(as.data.frame(sources), digits = digits, row.names = FALSE)
  invisible(x)
}

#' @rdname omicferry_fit
#' @export
tidy.omicferry_linear <- function(x, conf.int = FALSE, conf.level = 0.95, # nolint: object_name_linter.
                                  exponentiate = FALSE, ...) {
  refuse_others(...)
  x <- migrated(x)
  if (!conf.int && !missing(conf.level)) abort("`conf.level` needs `conf.int = TRUE`.")
  table <- if (conf.int) in_broom_terms(debiased(x, conf.level)) else coefficient_table(x)
  ratios <- intersect(c("estimate", "conf.low", "conf.high"), names(table))
  if (exponentiate) table[ratios] <- lapply(table[ratios], exp)
  table
}

in_broom_terms <- function(table) {
  columns <- c(term = "feature", estimate = "estimate", std.error = "std_error", conf.low = "low", conf.high = "high",
               p.value = "p_value", q.value = "q_value")
  stats::setNames(table[c(set_column(table), columns)], c(set_column(table), names(columns)))
}

coefficient_table <- function(fit) {
  coef <- stats::coef(fit)
  if (!is.matrix(coef)) return(tibble::enframe(coef, "term", "estimate"))
  table <- tibble::tibble(colnames(coef)[col(coef)], rownames(coef)[row(coef)], c(coef), .name_repair = "minimal")
  stats::setNames(table, c(if (is.null(fit$classes)) "response" else "class", "term", "estimate"))
}

#' @rdname omicferry_fit
#' @export
glance.omicferry_fit <- function(x, ...) {
  refuse_others(...)
  x <- migrated(x)
  tibble::as_tibble(Filter(Negate(is.null), list(
    method = x$kind, nobs = if (!is.null(x$y)) stats::nobs(x),
    n_events = if (!is.null(x$y) && x$censored) sum(x$y[x$prior_weights > 0, "status"]),
    n_responses = if (!is.null(x$responses)) length(x$responses), n_features = x$n_features_in,
    n_selected = if (!is.null(x$coef)) length(x$selected_features), n_sources = length(x$sources),
    lambda = x$lambda, scale = x$scale, df = x$df, adaptation = x$adaptation
  )))
}
