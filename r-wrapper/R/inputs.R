# The forms in which data may be given: matrices and tables, a formula, or glmtrans's lists.

feature_matrix <- function(x) {
  if (is.data.frame(x)) return(table_matrix(x))
  if (is.null(dim(x))) x <- matrix(x, ncol = 1)
  x <- as.matrix(x)
  if (!is.numeric(x) && !is.logical(x)) abort("`x` must hold numbers, but it is of type ", typeof(x), ".")
  x
}

is_number <- function(column) (is.numeric(column) || is.logical(column)) && is.null(dim(column))

table_matrix <- function(table) {
  other <- names(table)[!vapply(table, is_number, NA)]
  if (length(other)) {
    abort("`x` has columns that are not numbers: ", toString(other, 80), ". Leave them out, or use a formula.")
  }
  rows <- if (.row_names_info(table) > 0) rownames(table)
  matrix(as.double(unlist(table, use.names = FALSE)), nrow(table), length(table), dimnames = list(rows, names(table)))
}

# The calling function's arguments, with any of the forms turned into `x`, `y` and vectors by row.
gather_arguments <- function(frame, caller, formal_names) {
  by_row <- intersect(c("domain", "groups", "weights", "offset"), formal_names)
  arguments <- mget(setdiff(formal_names, c(by_row, "...")), frame)
  if (is.data.frame(arguments$y) && inherits(arguments$x, "formula")) arguments$data <- arguments$y
  data <- arguments[["data"]]
  taken <- character()
  for (name in by_row) {
    given <- eval(call("substitute", as.name(name)), frame)
    own <- intersect(all.vars(given), names(data))
    value <- if (length(own)) eval(given, data, caller) else get(name, frame)
    if (is.character(value) && length(value) == 1 && value %in% names(data)) {
      own <- value
      value <- data[[value]]
    }
    taken <- c(taken, own)
    arguments[name] <- list(value)
  }
  if (inherits(arguments$x, "formula")) arguments <- from_formula(arguments, taken)
  if (is_cohort(arguments$x) || is_cohort(arguments[["target"]])) arguments <- from_cohorts(arguments)
  if (is.null(arguments$x) || is.null(arguments[["y"]])) abort("Give `x` and `y`, or a formula and `data`.")
  arguments[setdiff(names(arguments), c("data", "source"))]
}

is_cohort <- function(value) is.list(value) && !is.data.frame(value) && length(value) >= 2

from_cohorts <- function(arguments) {
  positional <- is_cohort(arguments$x)
  sources <- arguments[["source"]] %||% if (positional) arguments[["y"]]
  cohorts <- c(list(arguments[[if (positional) "x" else "target"]]), sources)
  labels <- c("target", names(sources) %||% character(length(sources)))
  labels[labels == ""] <- paste0("source_", which(labels == "") - 1)
  if (anyDuplicated(labels) || !all(vapply(cohorts, is_cohort, NA))) {
    abort("`source` must be a list of cohorts with different names, each a list of `x` and `y`.")
  }
  x <- lapply(cohorts, function(cohort) feature_matrix(cohort[["x"]] %||% cohort[[1]]))
  y <- lapply(cohorts, function(cohort) drop(cohort[["y"]] %||% cohort[[2]]))
  for (k in seq_along(x)) x[[k]] <- aligned_cohort(x[[k]], y[[k]], x[[1]], labels[k])
  arguments[c("x", "y", "domain", "target")] <- list(
    do.call(rbind, unname(x)), unlist(y, use.names = FALSE), rep(labels, lengths(y)), "target"
  )
  arguments
}

aligned_cohort <- function(x, y, first, label) {
  if (nrow(x) != length(y)) abort("In ", label, ", `x` has ", nrow(x), " rows but `y` has ", length(y), " values.")
  if (!is.null(colnames(x)) && !is.null(colnames(first)) && !identical(colnames(x), colnames(first))) {
    absent <- setdiff(colnames(first), colnames(x))
    if (length(absent)) abort(label, " lacks the target's features ", toString(absent, 80), ".")
    x <- x[, colnames(first), drop = FALSE]
  }
  if (ncol(x) != ncol(first)) abort(label, " has ", ncol(x), " features, but the target has ", ncol(first), ".")
  x
}
