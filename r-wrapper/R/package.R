#' omicferry: transfer learning for small omics cohorts
#'
#' Start with [transfer_regression()] or [transfer_survival()] to fit a model, [compare_methods()] to test whether
#' borrowing helped, and [audit()] to test whether a classifier serves a small group worse. [omicferry_sitrep()] checks
#' the set-up.
#'
#' @keywords internal
"_PACKAGE"

#' @importFrom generics tidy
#' @export
generics::tidy

#' @importFrom generics glance
#' @export
generics::glance

#' @importFrom generics augment
#' @export
generics::augment

`%||%` <- function(value, otherwise) if (is.null(value)) otherwise else value

# Names for a message, cut to a line or to a paragraph.
line_width <- 80
paragraph_width <- 200
listing <- function(names, width = line_width) toString(names, width)

# Drawn from R's stream, so that set.seed() works.
new_seed <- function() sample.int(.Machine$integer.max, 1)

abort <- function(..., kind = "InputError") {
  stop(errorCondition(paste0(...), class = c(paste0("omicferry_", kind), "omicferry_error")))
}

# For a method's `...`, which would otherwise swallow what the method cannot honour.
refuse_others <- function(...) {
  if (!...length()) return(invisible())
  taken <- setdiff(names(formals(sys.function(sys.parent())))[-1], "...")
  name <- c(...names(), "")[1]
  abort(
    "This method takes ", if (length(taken)) toString(sprintf("`%s`", taken)) else "only the object", ", but not ",
    if (is.na(name) || !nzchar(name)) "a further unnamed argument" else sprintf("`%s`", name), "."
  )
}
