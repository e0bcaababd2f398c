#' Predictions and residuals
#'
#' Fitted values and residuals are those of the target's rows. Unlike [stats::glm()]'s, predictions and residuals are
#' on the response scale by default.
#'
#' @param object,x A fit.
#' @param newdata Features of target samples, matched by name if they have names. By default the training rows.
#' @param newx glmnet's name for `newdata`.
#' @param type,type.predict,type.residuals The first of each list is the default.
#'   * Predictions: `"response"` or `"link"`. Classifiers also have `"class"` and `"prob"`, which like `"response"` is
#'     the second class's probability, or with more than two classes a column for each.
#'   * Predictions of survival: `"lp"` (or `"link"`), the log hazard relative to the target's average row; `"risk"` (or
#'     `"response"`), its exponential; and `"survival"`, the probability of no event by each of the `times`.
#'   * Residuals: `"response"`, `"working"`, `"pearson"` or `"deviance"`. t errors have the first two, and more than two
#'     classes the first. Survival has `"martingale"` and `"deviance"`.
#' @param offset The values for `newdata` of the fit's `offset` argument. By default that argument's expression is
#'   evaluated in `newdata`. A formula's `offset()` terms are always added.
#' @param interval,level With `"prediction"`, [transfer_regression()] adds limits between which the response of a row
#'   of `newdata` falls with probability `level`. They come from the target's out-of-fold residuals.
#' @param times The times of `"survival"` for `newdata`. Past the target's follow-up it is `NA`.
#' @param data The training data, to which `.fitted` and `.resid` are added.
#' @param ... Any other argument is an error.
#' @return A vector, or a matrix with a column for each class, response or time. An `interval` adds a last dimension of
#'   `fit`, `lwr` and `upr`. `augment()` gives a tibble with a row per sample.
#' @examples
#' fit <- transfer_regression(carb ~ wt + hp, mtcars, family = "poisson", offset = log(gear), seed = 1)
#' predict(fit, mtcars[1:3, ], interval = "prediction")
#' augment(fit, mtcars, type.residuals = "deviance")
#' @export
predict.omicferry_fit <- function(object, newdata = NULL, type = NULL, offset = NULL, newx = NULL,
                                  interval = "none", level = 0.9, times = NULL, ...) {
  refuse_others(...)
  object <- migrated(object)
  if (!is.null(newdata) && !is.null(newx)) abort("Give `newdata` or `newx`, not both.")
  newdata <- newdata %||% newx
  offset <- row_argument("offset", environment(), if (is.list(newdata)) newdata)$value
  type <- prediction_type(object, type %||% if (!is.null(times)) "survival")
  if (!is.null(times) && type != "survival") abort("`times` goes with `type = \"survival\"`.")
  if (!identical(interval, "none")) return(prediction_intervals(object, newdata, type, offset, interval, level))
  if (!missing(level)) abort("`level` needs `interval = \"prediction\"`.")
  predictions(object, newdata, type, offset, times)
}

prediction_type <- function(fit, type) {
  if (fit$censored) {
    type <- match.arg(type, c("lp", "link", "risk", "response", "survival"))
    return(switch(type, lp = "link", response = "risk", type))
  }
  if (isTRUE(type %in% c("lp", "risk", "survival"))) abort("Only transfer_survival() predicts type \"", type, "\".")
  type <- match.arg(type, c("response", "link", "class", "prob"))
  if (type %in% c("class", "prob") && is.null(fit$classes)) abort("Only classifiers predict type \"", type, "\".")
  type
}

predictions <- function(fit, newdata, type, offset, times = NULL) {
  if (type == "survival") return(survival_curves(fit, newdata, offset, times))
  scale <- if (type %in% c("link", "risk")) "link" else "response"
  values <- if (is.null(newdata)) predict_training(fit, scale, offset) else predict_new(fit, newdata, scale, offset)
  switch(type, class = likeliest_classes(values, fit$classes), risk = exp(values), values)
}

likeliest_classes <- function(probability, classes) {
  if (!is.matrix(probability)) probability <- cbind(1 - probability, probability)
  classes[max.col(probability, "first")]
}

prediction_intervals <- function(fit, newdata, type, offset, interval, level) {
  if (!identical(pmatch(interval, "prediction"), 1L)) abort("`interval` must be \"none\" or \"prediction\".")
  if (fit$kind != "TransferRegressor" || type != "response") {
    abort("Prediction intervals are for the numeric response of transfer_regression(), on its own scale.")
  }
  if (is.null(newdata)) abort("Prediction intervals are for new rows. Give `newdata`.")
  rows <- new_rows(fit, newdata, offset)
  limits <- ask_about_rows("predict_interval", fit, rows, level = level)
  parts <- c("fit", "lwr", "upr")
  if (is.matrix(limits)) named_rows(limits, rows$names, parts) else named_rows(limits, rows$names, fit$responses, parts)
}

predict_training <- function(fit, scale, offset) {
  if (!is.null(offset)) abort("`offset` goes with `newdata`. The training rows have their own.")
  fitted <- recorded(fit, "fitted")
  stats::napredict(fit$na.action, if (scale == "link") link_of(fit, fitted) else fitted)
}

link_of <- function(fit, fitted) {
  if (fit$censored) return(fitted)
  if (has_many_classes(fit)) log(fitted) - rowMeans(log(fitted)) else glm_family(fit)$linkfun(fitted)
}

predict_new <- function(fit, newdata, scale, offset) {
  rows <- new_rows(fit, newdata, offset)
  if (is_recommended(fit) || !rows$by_formula || !anyNA(rows[c("x", "offset")], recursive = TRUE)) {
    return(named_rows(ask_about_rows("predict", fit, rows, type = scale), rows$names, colnames(fit$coef)))
  }
  # As in glm(), an incomplete row gets NA.
  usable <- stats::complete.cases(rows$x, rows$offset)
  values <- stats::setNames(rep(NA_real_, length(usable)), rows$names)
  rows <- list(x = rows$x[usable, , drop = FALSE], offset = rows$offset[usable])
  if (any(usable)) values[usable] <- ask_about_rows("predict", fit, rows, type = scale)
  values
}

ask_about_rows <- function(operation, fit, rows, ...) {
  call_python(operation, python_arguments(list(model = fit$archive, x = rows$x, offset = rows$offset, ...)))
}

# The features `x`, whole `offset` and `names` of the rows to predict.
new_rows <- function(fit, newdata, offset) {
  if (is.list(newdata) && !is.data.frame(newdata)) newdata <- list2DF(newdata)
  offset <- offset %||% offset_in(newdata, fit$offset_rule)
  by_formula <- !is.null(fit$design) && is.data.frame(newdata)
  if (!by_formula && is.null(offset) && length(attr(fit$design$terms, "offset"))) {
    abort("The formula has an offset. Give `newdata` as a data frame, or give `offset`.")
  }
  rows <- if (by_formula) design_rows(fit$design, newdata) else list(x = feature_table(new_features(fit, newdata)))
  if (!is.null(offset) && length(offset) != nrow(rows$x)) {
    abort("`offset` has ", length(offset), " values, but `newdata` has ", nrow(rows$x), " rows.")
  }
  if (!is.null(rows[["offset"]])) offset <- rows$offset + (offset %||% 0)
  list(x = rows$x, offset = offset, names = given_row_names(rows$x), by_formula = by_formula)
}

offset_in <- function(newdata, rule) {
  if (is.null(rule)) return(NULL)
  if (!length(rule$columns)) abort("The model was fitted with an offset. Give `offset` for the new rows.")
  absent <- setdiff(rule$columns, if (is.data.frame(newdata)) names(newdata))
  if (length(absent)) {
    abort("The model's offset is ", deparse1(rule$expression), ". Give `offset`, or ", toString(absent),
          " in `newdata`.")
  }
  eval(rule$expression, newdata, rule$environment)
}

# A bare vector is one row, unless the model has one feature. Other text columns of a table are ignored.
new_features <- function(fit, newdata) {
  if (is.null(dim(newdata)) && length(fit$features) > 1) return(t(newdata))
  if (!is.data.frame(newdata) || !fit$has_names) return(newdata)
  as_term <- paste0(names(newdata), "TRUE") # a logical column of a formula, whose model was saved and loaded
  renamed <- vapply(newdata, is.logical, NA) & as_term %in% setdiff(fit$features, names(newdata))
  names(newdata)[renamed] <- as_term[renamed]
  newdata[vapply(newdata, is_number, NA) | names(newdata) %in% c(fit$features, names(fit$levels))]
}

# R's own description of the fit's link and variance. Those of t errors are the Gaussian's.
glm_family <- function(fit) if (fit$heavy_tailed) stats::gaussian() else getExportedValue("stats", fit$family)()

#' @rdname predict.omicferry_fit
#' @export
fitted.omicferry_fit <- function(object, ...) {
  refuse_others(...)
  predict_training(migrated(object), "response", NULL)
}

#' @rdname predict.omicferry_fit
#' @export
residuals.omicferry_fit <- function(object, type = NULL, ...) {
  refuse_others(...)
  object <- migrated(object)
  of_family <- glm_residuals
  if (object$censored) of_family <- survival_residuals
  if (has_many_classes(object)) of_family <- class_residuals
  stats::naresid(object$na.action, of_family(object, type))
}

glm_residuals <- function(fit, type) {
  type <- match.arg(type, c("response", "working", "pearson", "deviance"))
  if (fit$heavy_tailed && type %in% c("pearson", "deviance")) abort("t errors have no ", type, " residuals.")
  family <- glm_family(fit)
  mean <- recorded(fit, "fitted")
  error <- fit$y - mean
  weights <- function() rep_len(recorded(fit, "prior_weights"), length(mean)) # for each response
  switch(type,
    response = error,
    working = error / family$mu.eta(family$linkfun(mean)),
    pearson = error * sqrt(weights() / family$variance(mean)),
    deviance = sign(error) * sqrt(pmax(family$dev.resids(fit$y, mean, weights()), 0))
  )
}

# As nnet::multinom()'s: each class's indicator, less its probability.
class_residuals <- function(fit, type) {
  if (!identical(type %||% "response", "response")) abort("More than two classes have only \"response\" residuals.")
  probability <- recorded(fit, "fitted")
  is_observed <- outer(fit$y, class_codes(fit$classes, fit$classes), "==")
  replace(-probability, is_observed, 1 - probability[is_observed])
}

#' @rdname predict.omicferry_fit
#' @export
augment.omicferry_fit <- function(x, data = NULL, newdata = NULL,
                                  type.predict = NULL, type.residuals = NULL, # nolint: object_name_linter.
                                  offset = NULL, ...) {
  refuse_others(...)
  x <- migrated(x)
  x["na.action"] <- list(NULL) # rows are placed by their positions below
  offset <- row_argument("offset", environment(), if (is.list(newdata)) newdata)$value
  as_column <- function(values) named_rows(values, NULL, colnames(values))
  added <- tibble::tibble(.fitted = as_column(predictions(x, newdata, prediction_type(x, type.predict), offset)))
  if (!is.null(newdata)) {
    if (!is.null(data) || !missing(type.residuals)) abort("`data` and `type.residuals` do not go with `newdata`.")
    return(tibble::add_column(as_table(newdata), added))
  }
  added$.resid <- as_column(stats::residuals(x, type.residuals))
  if (is.null(data)) return(tibble::add_column(added, y = x$y, .before = 1))
  tibble::add_column(as_table(data), added[training_places(x, nrow(data)), ])
}

as_table <- function(value) {
  tibble::as_tibble(if (is.data.frame(value)) value else as.data.frame(as.matrix(value)), .name_repair = "minimal")
}

# Each row's place among the fitted values, for the data as given, as fitted, or of the target alone.
training_places <- function(fit, n_rows) {
  if (n_rows == fit$n_rows) return(match(seq_len(n_rows), fit$rows))
  if (n_rows == length(fit$in_target)) return(match(seq_len(n_rows), which(fit$in_target)))
  if (n_rows != length(fit$rows)) abort("`data` must be the training rows; use `newdata` for others.")
  seq_len(n_rows)
}
