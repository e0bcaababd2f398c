# Analyses count and leave out rows with no outcome, and impute features within folds, so missing values pass.
run_analysis <- function(operation, frame = parent.frame()) {
  gathered <- gather_arguments(frame, names(formals(sys.function(sys.parent()))), stats::na.pass)
  is_formula <- inherits(frame$x, "formula")
  data <- frame$data %||% if (is_formula) frame$y
  if (operation == "audit") {
    written <- if (is_formula) rlang::f_lhs(frame$x) else substitute(y, frame)
    gathered$arguments$y <- follow_up_table(gathered$arguments$y, written)
  }
  call_analysis(operation, gathered$arguments, data, gathered$training)
}

call_analysis <- function(operation, arguments, data, training) {
  classes <- if (is.factor(arguments$y)) classes_of(arguments$y)
  if (!is.null(classes)) arguments$y <- class_codes(arguments$y, classes)
  if ("strata" %in% names(arguments)) arguments$strata <- strata_of(arguments$strata, data, training$rows)
  given <- python_arguments(arguments)
  if ("n_features" %in% names(arguments)) given["n_features"] <- list(arguments$n_features)
  result <- as_result(naming_classes(call_python(operation, given), classes))
  if (inherits(result, "omicferry_result")) with_r_notes(result, training, classes) else result
}

# What R did to the rows and the classes comes before Python's notes. Python numbers only the rows that it got.
with_r_notes <- function(result, training, classes) {
  samples <- result[["predictions"]][["sample"]]
  if (is.numeric(samples)) result$predictions$sample <- training$rows[samples]
  notes <- c(training[["notes"]], if (!is.null(classes)) classes_note(classes))
  if (length(notes)) result$notes <- c(notes, unlist(result$notes))
  result
}

# The strata as given or, by default, the columns of `data` that Python may choose them from.
strata_of <- function(strata, data, rows) {
  if (length(strata) == 1) return(strata)
  if (!is.null(strata)) return(if (is.data.frame(strata)) strata else I(as.character(strata)))
  if (!is.data.frame(data)) return(NULL)
  columns <- unlist(call_python("column_roles", list(names = as.list(names(data))))$strata)
  if (length(columns)) as.data.frame(data)[rows, columns, drop = FALSE]
}

#' Is a small group served worse?
#'
#' `audit()` trains one model on all the groups, and its `verdict` says whether that model serves the target worse than
#' the reference. It also runs the experiments of Gao & Cui (2020), with a source-only control. `audit_scores()` gives
#' the same verdict on a model that already exists, from its scores. `discrepancy()` measures how the groups differ in
#' their features and in those features' effects.
#'
#' @inheritParams compare_methods
#' @param y Labels of two classes. The audits also take follow-up: a `Surv` object, or columns of time and event. Rows
#'   with `NA` are left out.
#' @param target,reference The small group and the large one. The audits take several targets.
#' @param scores A model's score for each row. Scores from 0 to 1 are taken for probabilities. Scores that clearly fall
#'   with the positive class, as risks do with survival, are reversed.
#' @param strata Compare the groups within these, such as cancers. By default they are a column of `data` named like a
#'   cancer or a site, if the groups' mixes of it differ. `"none"` pools all rows.
#' @param years,time_unit With follow-up, a patient is positive if event-free for `years`. Times are in `"days"`,
#'   `"months"` or `"years"`: by default as their column's name says, as in `Surv(OS_MONTHS, dead)`, or in days.
#' @param censoring `"weight"` each group's other patients to stand for those censored sooner, or `"drop"` those, as
#'   the paper does.
#' @param threshold The score that divides the classes, for sensitivity and specificity. It is 0.5 for probabilities.
#' @param estimator `"network"`, a named list of [dnn_classifier()]'s settings, or `"linear"`, which needs no
#'   TensorFlow.
#' @param experiments A subset of the rows of `summary`. `"best_of_three"` adds the paper's optimistic index.
#' @param repeats,cv Random partitions, and stratified folds in each.
#' @param n_features,select Features kept in each fold (`NULL` for all), ranked by `"anova"` or `"mad"`.
#' @param allow Names of features known before the outcome, whatever they look like. Any other column named like an
#'   outcome, such as `OS_time`, is left out, and one that nearly equals `y` is an error.
#' @param n_permutations Shuffles for the t-tests.
#' @return `audit()`: `verdict` (`"worse"`, `"better"` or `"unclear"`, by name if there are several targets),
#'   `measures`, `summary`, `contrasts`, `scores`, `predictions`, `counts`, and the paper's `gap` and `reduced_gap`.
#'   `audit_scores()`: `verdict`, `measures` and `counts`. `discrepancy()`: `features`, `share_different`,
#'   `n_discoveries`, and `correlation` beside that of random subsets (`chance_correlation`, from `chance_low` to
#'   `chance_high`). See [omicferry_result].
#' @examples
#' d <- simulate_cohort(1, seed = 1)
#' audit(d$x, d$y, domain = d$domain, target = "AA", reference = "EA", estimator = "linear", repeats = 2, seed = 1)
#' audit_scores(drop(d$x %*% d$coef[1, ]), d$y, domain = d$domain, target = "AA", reference = "EA", seed = 1)
#' discrepancy(d$x, d$y, domain = d$domain, target = "AA", reference = "EA", seed = 1)
#' @export
audit <- function(x = NULL, y = NULL, domain = NULL, target = NULL, reference = NULL, groups = NULL, data = NULL,
                  estimator = "network", experiments = NULL, repeats = 20, cv = 3, n_features = 200,
                  select = "anova", allow = NULL, level = 0.95, seed = NULL, n_jobs = NULL, progress = NULL,
                  subset = NULL, na.action = NULL, # nolint: object_name_linter.
                  strata = NULL, years = 3, time_unit = NULL, censoring = "weight", threshold = NULL) {
  run_analysis("audit")
}

#' @rdname audit
#' @export
audit_scores <- function(scores, y, domain, target, reference, groups = NULL, data = NULL, strata = NULL, years = 3,
                         time_unit = NULL, censoring = "weight", threshold = NULL, level = 0.95, seed = NULL) {
  frame <- environment()
  if (!is.null(data) && !is.data.frame(data)) abort("`data` must be a data frame.")
  by_row <- c("scores", "y", "domain", "groups", "strata")
  arguments <- mget(setdiff(names(formals()), c(by_row, "data")), frame)
  given <- lapply(stats::setNames(nm = by_row), row_argument, frame, data)
  arguments[by_row] <- lapply(given, `[[`, "value")
  arguments$y <- follow_up_table(arguments$y, given$y$expression)
  arguments$scores <- drop(arguments$scores)
  roles <- call_python("column_roles", list(names = as.list(names(data))))
  arguments$groups <- arguments$groups %||% donors(data, roles$people)
  call_analysis("audit_scores", arguments, data, list(rows = seq_along(arguments$scores)))
}

#' @rdname audit
#' @export
discrepancy <- function(x = NULL, y = NULL, domain = NULL, target = NULL, reference = NULL, groups = NULL,
                        data = NULL, n_permutations = 10000, seed = NULL, subset = NULL,
                        na.action = NULL, strata = NULL) { # nolint: object_name_linter.
  run_analysis("discrepancy")
}

#' Folds that test on the target only
#'
#' @inheritParams trans_pnlr
#' @param target The cohort to test on.
#' @param n_splits The number of folds.
#' @param y,stratify With `stratify = TRUE`, the classes of `y` stay balanced.
#' @return A list of folds, each with `train` and `test` row numbers. A tested donor leaves the sources too.
#' @examples
#' target_kfold(rep(c("a", "b"), each = 4), "a", groups = c(1:4, 1:4), n_splits = 2)
#' @export
target_kfold <- function(domain, target, groups = NULL, n_splits = 5, y = NULL, stratify = FALSE, seed = NULL) {
  call_python("target_kfold", list(
    settings = python_arguments(list(n_splits = n_splits, target = target, stratify = stratify, seed = seed)),
    data = python_arguments(list(domain = domain, groups = groups, y = y))
  ))
}

#' Accuracy of estimated coefficients
#'
#' @param true_coef,coef True and estimated coefficients, without the intercept.
#' @return The squared l2 error; the share of selected features that are real; the share of real ones selected.
#' @examples
#' estimation_error(c(1, 0), c(0.5, 0.5))
#' @export
estimation_error <- function(true_coef, coef) forward("metrics.estimation_error")

#' @rdname estimation_error
#' @export
selection_precision <- function(true_coef, coef) forward("metrics.precision")

#' @rdname estimation_error
#' @export
selection_recall <- function(true_coef, coef) forward("metrics.recall")
