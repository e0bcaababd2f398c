# Arguments with a value for each row, and the choice of rows by `subset` and `na.action`.

row_roles <- c("weights", "offset", "domain", "groups", "strata")
frame_name <- function(role) sprintf("(%s)", role) # as model.frame() names them

# An argument evaluated among the columns of `data`, then where it was written. One string may name a column.
row_argument <- function(name, frame, data) {
  given <- eval(bquote(rlang::enquo0(.(as.name(name)))), frame)
  expression <- rlang::quo_get_expr(given)
  environment <- rlang::quo_get_env(given)
  value <- eval(expression, data, environment)
  if (is.character(value) && length(value) == 1 && value %in% names(data)) {
    expression <- as.name(value)
    value <- data[[value]]
  }
  list(value = value, expression = expression, environment = environment)
}

# The variables of an expression that have a value for each row, as opposed to constants such as a threshold.
row_variables <- function(expression, data, environment, n_rows) {
  variables <- function(part) {
    if (!is.call(part)) return(all.vars(part))
    if (identical(part[[1]], quote(`$`))) return(variables(part[[2]]))
    unlist(lapply(as.list(part)[-1], variables))
  }
  Filter(function(name) name %in% names(data) || NROW(get0(name, environment)) == n_rows,
         as.character(unique(variables(expression))))
}

# The `offset` argument as an expression of `columns`. Without any, predict() has to be given the values.
offset_rule <- function(offset, data) {
  if (is.null(offset$value)) return(NULL)
  columns <- row_variables(offset$expression, data, offset$environment, NROW(offset$value))
  if (is.null(data) || !length(columns)) return(list(columns = character()))
  list(columns = columns, expression = offset$expression, environment = offset$environment)
}

# Unlike cbind(), this keeps a model frame's terms, and is quick with thousands of columns.
with_columns <- function(frame, columns) {
  added <- c(frame, columns)
  attributes(added) <- utils::modifyList(attributes(frame), list(names = names(added)))
  added
}

given_row_names <- function(table) if (!is.data.frame(table) || .row_names_info(table) > 0) rownames(table)

# Apply `subset` and then `na_action` to a frame whose first column is the response, and to the arguments with it.
select_rows <- function(frame, arguments, na_action) {
  roles <- Filter(Negate(is.null), arguments[intersect(row_roles, names(arguments))])
  if (identical(roles[["strata"]], "none")) roles$strata <- NULL
  n_rows <- nrow(frame)
  for (name in names(roles)) {
    if (NROW(roles[[name]]) != n_rows) {
      abort("`", name, "` has ", NROW(roles[[name]]), " values, but the data have ", n_rows, " rows.")
    }
  }
  columns <- c(roles, list(row = seq_len(n_rows)))
  asked <- with_columns(frame, stats::setNames(columns, frame_name(names(columns))))
  if (!is.null(arguments[["subset"]])) asked <- asked[subset_rows(arguments$subset, frame), , drop = FALSE]
  na_action <- match.fun(na_action)
  kept <- if (anyNA(unclass(asked), recursive = TRUE)) na_action(asked) else asked # na.omit() is slow on wide frames
  rows <- kept[[frame_name("row")]]
  is_lost <- !asked[[frame_name("row")]] %in% rows
  checked <- if (identical(na_action, na_action_sparing_features)) needed_columns(asked) else seq_along(asked)
  note <- if (any(is_lost)) lost_rows_note(asked[is_lost, checked, drop = FALSE], nrow(asked))
  if (!length(rows)) abort("No rows are left. ", note)
  if (!is.null(note)) message(note)

  changed <- !identical(rows, seq_len(n_rows))
  arguments[names(roles)] <- as.list(kept)[frame_name(names(roles))]
  if (changed && is_folds(arguments[["cv"]])) arguments$cv <- folds_among(arguments$cv, rows)
  kept[[frame_name("row")]] <- NULL
  omitted <- omitted_from_target(asked, is_lost, arguments[["target"]], class(stats::na.action(kept)))
  list(frame = kept, arguments = arguments, changed = changed,
       training = list(rows = rows, n_rows = n_rows, na.action = omitted, notes = note))
}

subset_rows <- function(subset, frame) {
  rows <- stats::setNames(seq_len(nrow(frame)), rownames(frame))[subset]
  if (is.logical(subset) && length(subset) <= nrow(frame)) rows <- rows[!is.na(rows)]
  if (anyNA(rows)) abort("`subset` asks for rows that the data do not have.")
  unname(rows)
}

# Folds that were given for all rows, among those that are left.
folds_among <- function(cv, rows) {
  if (is.list(cv)) return(lapply(cv, lapply, function(part) which(rows %in% part)))
  if (length(cv) < max(rows)) abort("`cv` needs a fold for each row of the data, also for those left out.")
  cv[rows]
}

lost_rows_note <- function(lost, n_asked) {
  counts <- function(found) listing(sprintf("%s (%d)", names(found), found), paragraph_width)
  by_column <- vapply(lost, function(column) sum(!stats::complete.cases(column)), 0L)
  names(by_column) <- sub("^\\((.*)\\)$", "\\1", names(by_column))
  domain <- lost[[frame_name("domain")]]
  paste0("Left out ", nrow(lost), " of ", n_asked, " rows with missing values: ", counts(by_column[by_column > 0]), ".",
         if (!is.null(domain)) paste0(" By cohort: ", counts(table(as.character(domain), useNA = "ifany")), "."))
}

# Fitted values are the target's, so na.exclude() has to pad them at places counted among the target's rows.
omitted_from_target <- function(asked, is_lost, target, class) {
  domain <- asked[[frame_name("domain")]]
  in_target <- if (is.null(domain)) TRUE else as.character(domain) %in% as.character(target)
  omitted <- which(stats::setNames(is_lost, rownames(asked))[in_target])
  if (length(omitted)) structure(omitted, class = class)
}

# R's usual `na.action`, but blind to the features: for estimators that accept missing cells.
na_action_sparing_features <- function(frame) {
  needed <- frame[needed_columns(frame)]
  if (is_panel(needed[[1]])) needed[[1]] <- ifelse(rowSums(!is.na(needed[[1]])) > 0, 0, NA) # one response will do
  omitted <- stats::na.action(usual_na_action(needed))
  if (is.null(omitted)) frame else structure(frame[-omitted, , drop = FALSE], na.action = omitted)
}

needed_columns <- function(frame) {
  c(1, attr(stats::terms(frame), "offset"), which(names(frame) %in% frame_name(row_roles)))
}

is_panel <- function(y) NCOL(y) > 1 && !inherits(y, "Surv")

usual_na_action <- function(frame) match.fun(getOption("na.action", "na.omit"))(frame)
