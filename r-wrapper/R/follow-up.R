# Times and events on their way to Python, which reads the unit of time from the column's name.

# A table, from a Surv object or two columns. Classes stay as they are. `written` is the expression that gave `y`.
follow_up_table <- function(y, written = NULL) {
  if (inherits(y, "Surv")) {
    if (attr(y, "type") != "right") abort("A `Surv` must be right-censored.")
    table <- data.frame(time = unclass(y)[, "time"], status = unclass(y)[, "status"], row.names = NULL)
    return(stats::setNames(table, make.unique(surv_names(written))))
  }
  if (is.matrix(y) && ncol(y) == 2) data.frame(y, row.names = NULL) else y
}

# Surv() forgets its columns' names, so they are read from the call, or from the name of the object.
surv_names <- function(written) {
  if (!rlang::is_call(written, "Surv")) return(c(column_name(written) %||% "time", "status"))
  given <- match.call(function(time, time2, event, ...) NULL, written)
  c(column_name(given[["time"]]) %||% "time", column_name(given[["event"]] %||% given[["time2"]]) %||% "status")
}

# That of `months`, `d$months`, `d[["months"]]`, `d[, "months"]` or `months[rows]`.
# Anything else has none: arithmetic, for one, may change the unit.
column_name <- function(written) {
  if (is.name(written)) return(as.character(written))
  if (rlang::is_call(written, c("$", "[[", "["))) {
    index <- utils::tail(as.list(written), 1)
    if (rlang::is_call(written, "$") || is.character(unlist(index))) return(as.character(index[[1]]))
  }
  keeps_unit <- rlang::is_call(written, c("(", "as.numeric", "as.double")) || rlang::is_call(written, "[", n = 2)
  if (keeps_unit) column_name(written[[2]])
}
