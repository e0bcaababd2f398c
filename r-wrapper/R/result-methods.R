#' Methods for the results of analyses
#'
#' @param x,object The result of [compare_methods()], [audit()], [discrepancy()], [sweep_tasks()] or
#'   [summarise_audits()].
#' @param ... Unused.
#' @return `tidy()` gives the main table, `summary()` the summary table, and `glance()` the single figures.
#' @examples
#' d <- simulate_cohort(1, seed = 1)
#' glance(discrepancy(d$x, d$y, domain = d$domain, target = "AA", reference = "EA", seed = 1))
#' @name omicferry_result
NULL

#' @rdname omicferry_result
#' @export
tidy.omicferry_result <- function(x, ...) x[["table"]] %||% x[["features"]] %||% x$summary

#' @rdname omicferry_result
#' @export
glance.omicferry_result <- function(x, ...) {
  tibble::as_tibble(Filter(function(field) is.numeric(field) && length(field) == 1, unclass(x)))
}

#' @rdname omicferry_result
#' @export
summary.omicferry_result <- function(object, ...) object[["summary"]] %||% glance(object)

#' @rdname omicferry_result
#' @export
print.omicferry_result <- function(x, ...) {
  for (table in Filter(NROW, list(x[["counts"]], summary(x), x[["contrasts"]], x[["failures"]]))) {
    print(as.data.frame(table), digits = 3, row.names = FALSE)
    cat("\n")
  }
  writeLines(as.character(c(x[["notes"]], x[["findings"]])))
  invisible(x)
}
