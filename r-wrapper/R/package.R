#' omicferry: transfer learning for small omics cohorts
#'
#' Start with [transfer_regression()] to fit a model, [compare_methods()] to test whether borrowing helped, and
#' [audit()] to test whether a classifier serves a small group worse. [omicferry_sitrep()] checks the set-up.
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

abort <- function(..., kind = "InputError") {
  stop(errorCondition(paste0(...), class = c(paste0("omicferry_", kind), "omicferry_error")))
}
