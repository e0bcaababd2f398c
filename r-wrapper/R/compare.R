#' Does borrowing help?
#'
#' Cross-validates methods on the target's rows. Held-out rows inform nothing: scaling, imputation, tuning and the
#' choice of sources all happen within the fold. Rows that repeat one sample, by name or by value, stay in one fold.
#'
#' @inheritParams trans_pnlr
#' @inheritParams transfer_regression
#' @param y Numbers, classes, or a `Surv` object.
#' @param target The cohort to test on. Several are tested in turn, then compared by Wilcoxon tests. Leave it and
#'   `domain` out if every source is `external`.
#' @param sources The cohorts that may lend their rows. By default all others.
#' @param methods Any of `"transfer"`; the baselines `"target-only"`, `"sources-only"` and `"pooled"`; and for a
#'   continuous response `"ptlr"`, `"naive-trans-pnlr"`, `"naive-trans-ptlr"`, `"trans-pnlr"` and `"trans-ptlr"`. By
#'   default all. The reference is always run: `"pnlr"` if the response is continuous, and else `"target-only"`.
#' @param family `"t"`, `"gaussian"`, `"poisson"`, `"binomial"`, `"multinomial"`, or `"cox"` (also `"survival"`). By
#'   default factors, text and 0/1 are classes, a `Surv` object is survival, and other numbers are continuous.
#' @param by_source Measure the gain from each of several sources, with a further fit for each. By default, for one
#'   target.
#' @param allow Names of features known before the outcome, whatever they look like. Any other column named like an
#'   outcome, such as `PFI_time`, is left out, unless the formula or `penalty_factor` names it.
#' @param level The intervals' coverage.
#' @param na.action As in [stats::glm()]. By default rows with no outcome or cohort are counted and left out, and
#'   missing features are imputed from the training rows.
#' @return The `verdict` (`"helped"`, `"harmed"` or `"unclear"`), and the tibbles `summary`, `by_target`, `tests`,
#'   `sources`, `calibration` and `predictions`. See [omicferry_result]. `relative_error` is over the reference's, and
#'   `source_effect`, on which the verdict rests, over that of the same method without sources.
#' @examples
#' d <- simulate_regression(2, n_sources = 3, n_features = 50, seed = 1)
#' compare_methods(d$x, d$y, domain = d$domain, target = "target", methods = "transfer", seed = 1)
#' @export
compare_methods <- function(x = NULL, y = NULL, domain = NULL, target = NULL, groups = NULL, data = NULL,
                            source = NULL, sources = NULL, methods = NULL, cv = 5, level = 0.95, seed = NULL,
                            n_jobs = NULL, progress = NULL, subset = NULL,
                            na.action = NULL, # nolint: object_name_linter.
                            family = NULL, weights = NULL, offset = NULL, external = NULL, penalty_factor = NULL,
                            by_source = NULL, allow = NULL) {
  gathered <- gather_arguments(environment(), names(formals()), stats::na.pass, missing_cells = TRUE)
  arguments <- gathered$arguments
  family <- family_name(family) %||% implied_family(arguments$y)
  response <- read_response(arguments$y, estimator_for(family))
  arguments$y <- response$y
  arguments$family <- family
  arguments$penalty_factor <- python_penalties(arguments[["penalty_factor"]])
  arguments$external <- python_lenders(external, colnames(arguments$x))

  request <- python_arguments(arguments)
  request$levels <- if (length(gathered[["levels"]])) gathered$levels
  request$classes <- if (!is.null(response[["classes"]])) I(as.vector(response$classes))
  result <- as_result(naming_classes(call_python("compare", request), response[["coded"]]))
  with_r_notes(result, gathered$training, response[["coded"]])
}

# What the sources did to each method that borrows. If none does, each method's error.
comparison_figure <- function(table) {
  borrowing <- table[!is.na(table[["source_effect"]]), ]
  if (!nrow(borrowing)) {
    return(dot_figure(table$method, table$relative_error, relative_label(table), table$low, table$high, line = 1))
  }
  is_clear <- borrowing$source_high < 1 | borrowing$source_low > 1
  if (!is.null(borrowing[["verdict"]])) is_clear <- borrowing$verdict != "unclear"
  dot_figure(borrowing$method, borrowing$source_effect, "Error with sources over error without (filled: clear)",
             borrowing$source_low, borrowing$source_high, marked = is_clear, line = 1)
}

# The same for a sweep, with a mark for each task.
comparisons_figure <- function(table, tasks) {
  borrows <- !is.na(table[["source_effect"]])
  measure <- if (any(borrows)) "source_effect" else "relative_error"
  axis <- if (any(borrows)) "Error with sources over error without, by task" else relative_label(table)
  if (any(borrows)) table <- table[borrows, ]
  tasks <- tasks[tasks$method %in% table$method, ]
  dot_figure(table$method, table[[measure]], axis, line = 1,
             cloud = data.frame(label = tasks$method, value = tasks[[measure]]))
}

relative_label <- function(table) paste("Held-out error relative to", table$method[1])
