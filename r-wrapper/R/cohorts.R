# glmtrans's form of the data: a list for the target, and a list of such lists for the sources.

cohort_parts <- c("x", "y", "weights", "offset", "groups")

is_cohort <- function(value) is.list(value) && !is.data.frame(value) && length(value) >= 2

from_cohorts <- function(arguments, missing_cells) {
  places <- c(target = "target", sources = "source") # the arguments that hold them
  if (is_cohort(arguments$x)) places <- c(target = "x", sources = if (is.null(arguments[["source"]])) "y" else "source")
  for (name in setdiff(c("x", "y", "domain", "target"), places)) {
    if (!is.null(arguments[[name]])) abort("Cohorts given as lists leave no use for `", name, "`.")
  }
  sources <- arguments[[places[["sources"]]]]
  labels <- c("target", names(sources) %||% character(length(sources)))
  labels[labels == ""] <- paste0("source_", which(labels == "") - 1)
  cohorts <- c(list(arguments[[places[["target"]]]]), sources)
  if (anyDuplicated(labels) || !all(vapply(cohorts, is_cohort, NA))) {
    abort("`source` must be a list of cohorts with different names, each a list of `x` and `y`.")
  }
  cohorts <- Map(read_cohort, cohorts, labels, list(intersect(cohort_parts, names(arguments))))
  x <- Map(function(cohort, label) aligned_features(cohort$x, cohorts[[1]]$x, label, missing_cells), cohorts, labels)
  arguments[c("x", "y", "domain", "target")] <- list(
    do.call(rbind, unname(x)), stacked(cohorts, "y", labels), rep(labels, vapply(x, nrow, 0L)), "target"
  )
  for (name in intersect(row_roles, unlist(lapply(cohorts, names)))) {
    if (!is.null(arguments[[name]])) abort("Give `", name, "` in the cohorts' lists or as an argument, not both.")
    arguments[[name]] <- stacked(cohorts, name, labels)
  }
  arguments[names(arguments) != "source"]
}

# Unnamed parts are `x` and `y`, in that order.
read_cohort <- function(cohort, label, known) {
  cohort <- Filter(Negate(is.null), cohort)
  parts <- names(cohort) %||% character(length(cohort))
  parts[parts == ""] <- setdiff(c("x", "y"), parts)[seq_len(sum(parts == ""))]
  if (!all(parts %in% known) || !all(c("x", "y") %in% parts) || anyDuplicated(parts)) {
    abort("The list for ", label, " needs `x` and `y`, and can hold only ", toString(known), ". It holds ",
          toString(replace(parts, is.na(parts), "an unnamed part")), ".")
  }
  names(cohort) <- parts
  cohort$x <- feature_table(cohort$x)
  for (name in parts) {
    if (NROW(cohort[[name]]) != nrow(cohort$x)) {
      abort("In ", label, ", `x` has ", nrow(cohort$x), " rows but `", name, "` has ", NROW(cohort[[name]]), " values.")
    }
  }
  cohort
}

stacked <- function(cohorts, name, labels) {
  values <- lapply(cohorts, function(cohort) drop(cohort[[name]]))
  absent <- vapply(values, is.null, NA)
  if (any(absent)) abort("Some cohorts have `", name, "`, but not ", listing(labels[absent]), ".")
  if (NCOL(values[[1]]) > 1) return(stacked_columns(lapply(cohorts, `[[`, name), name))
  if (!all(vapply(values, is.factor, NA))) values <- lapply(values, as.vector) # a factor's labels, not its codes
  unlist(values, use.names = FALSE)
}

# Follow-up, or several responses.
stacked_columns <- function(tables, name) {
  if (length(unique(lapply(tables, function(table) list(NCOL(table), colnames(table), class(table))))) > 1) {
    abort("Every cohort's `", name, "` must have the same columns, in the same order and form.")
  }
  do.call(if (inherits(tables[[1]], "Surv")) c else rbind, unname(tables))
}

aligned_features <- function(x, first, label, missing_cells) {
  if (!is.null(colnames(x)) && !is.null(colnames(first)) && !identical(colnames(x), colnames(first))) {
    absent <- setdiff(colnames(first), colnames(x))
    if (length(absent) == ncol(first) || length(absent) && !missing_cells) {
      abort(label, " lacks the target's features ", listing(absent), ".")
    }
    x <- cbind(x, matrix(NA, nrow(x), length(absent), dimnames = list(NULL, absent)))[, colnames(first), drop = FALSE]
  }
  if (ncol(x) != ncol(first)) abort(label, " has ", ncol(x), " features, but the target has ", ncol(first), ".")
  x
}
