# The forms in which data may be given: matrices and tables, a formula, or glmtrans's lists.

feature_matrix <- function(x) {
  if (is.data.frame(x)) return(table_matrix(x))
  if (is.null(dim(x))) x <- matrix(x, ncol = 1)
  x <- as.matrix(x)
  if (!is.numeric(x) && !is.logical(x)) abort("`x` must hold numbers, but it is of type ", typeof(x), ".")
  x
}

# A matrix, unless `x` is a table with columns of labels.
feature_table <- function(x) {
  if (!is.data.frame(x) || !any(vapply(x, is_labels, NA))) return(feature_matrix(x))
  structure(x, class = c("labelled_features", "data.frame"))
}

is_labels <- function(column) is.factor(column) || is.character(column) && is.null(dim(column))

is_number <- function(column) (is.numeric(column) || is.logical(column)) && is.null(dim(column))

table_matrix <- function(table) {
  check_numbers(table)
  bound_columns(table, nrow(table), list(given_row_names(table), names(table)))
}

check_numbers <- function(columns) {
  other <- names(columns)[!vapply(columns, is_number, NA)]
  if (length(other)) {
    abort("`x` has columns that are not numbers: ", listing(other), ". Leave them out, or use a formula.")
  }
}

# Unlike cbind() or matrix(), this copies the values once.
bound_columns <- function(columns, n_rows, dimnames) {
  x <- as.double(unlist(columns, use.names = FALSE))
  dim(x) <- c(n_rows, length(dimnames[[2]]))
  dimnames(x) <- dimnames
  x
}

# The `arguments` of the function running in `frame`, with any of the forms turned into `x`, `y` and vectors by row,
# and the `training` fields of the schema that follow from them. `formula_na_action` is a formula's default.
# With `missing_cells`, blank labels are missing, and a source in glmtrans's lists may lack some features.
gather_arguments <- function(frame, formal_names, formula_na_action, overrides = list(), missing_cells = FALSE) {
  by_row <- intersect(c(row_roles, "subset"), formal_names)
  arguments <- mget(setdiff(formal_names, c(by_row, "...")), frame)
  arguments[names(overrides)] <- overrides
  penalised <- names(arguments[["penalty_factor"]])
  if (!all(nzchar(penalised)) || anyDuplicated(penalised)) abort("Name all of `penalty_factor`, each once, or none.")
  if (inherits(arguments$x, "omicferry_fit")) {
    abort("This function fits its own models, so it takes no fit. Give it the formula or matrix, and the data.")
  }
  is_formula <- inherits(arguments$x, "formula")
  if (is_formula && is.list(arguments$y) && is.null(arguments$data)) {
    arguments[c("data", "y")] <- list(arguments$y, NULL)
  }
  data <- arguments$data
  if (!is.null(data) && !is.list(data)) abort("`data` must be a data frame.")
  given <- lapply(stats::setNames(nm = by_row), row_argument, frame, data)
  arguments[by_row] <- lapply(given, `[[`, "value")
  if (has_blank_cells(arguments[["domain"]])) arguments$domain <- without_blanks(arguments$domain)
  columns <- lapply(given, function(argument) intersect(all.vars(argument$expression), names(data)))

  gathered <- if (is_formula) {
    na_action <- arguments[["na.action"]] %||% formula_na_action
    from_formula(arguments, unlist(columns[row_roles]), na_action, missing_cells)
  } else {
    if (!is.null(data) && !length(unlist(columns))) abort("`data` has no use here: `x` is not a formula.")
    as_lists <- is_cohort(arguments$x) || is_cohort(arguments[["target"]])
    from_matrix(if (as_lists) from_cohorts(arguments, missing_cells) else arguments)
  }
  if (!is.null(gathered$arguments[["source"]])) abort("`source` goes with `target = list(x, y)`. Is `sources` meant?")
  offset <- given[["offset"]]
  if (!is_formula) offset$value <- offset$value %||% gathered$arguments[["offset"]] # from the cohorts' lists
  gathered$training$offset_rule <- offset_rule(offset, data)
  gathered$arguments[c("data", "source", "subset", "na.action")] <- NULL
  gathered
}

# A matrix keeps all its rows, unless `subset` or `na.action` is given.
from_matrix <- function(arguments) {
  if (is.null(arguments$x) || is.null(arguments[["y"]])) abort("Give `x` and `y`, or a formula and `data`.")
  x <- arguments$x <- feature_table(arguments$x)
  if (is.null(arguments[["subset"]]) && is.null(arguments[["na.action"]])) {
    return(list(arguments = arguments, training = list(rows = seq_len(nrow(x)), n_rows = nrow(x))))
  }
  if (NROW(arguments$y) != nrow(x)) abort("`x` has ", nrow(x), " rows but `y` has ", NROW(arguments$y), " values.")
  y <- if (is.data.frame(arguments$y)) feature_matrix(arguments$y) else arguments$y
  frame <- stats::model.frame(y ~ 1, list(y = y), na.action = stats::na.pass)
  frame <- with_columns(frame, if (is.data.frame(x)) as.list(x) else list(x = x))
  .rowNamesDF(frame, make.names = TRUE) <- rownames(x)
  kept <- select_rows(frame, arguments, arguments[["na.action"]] %||% stats::na.pass)
  x <- if (is.data.frame(x)) stats::setNames(kept$frame[1 + seq_along(x)], names(x)) else kept$frame$x
  kept$arguments[c("x", "y")] <- list(x, kept$frame$y)
  kept
}
