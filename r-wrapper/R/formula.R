# Formulas, through R's own model.frame() and model.matrix(). A design holds what new rows need:
#   formula, terms, levels, contrasts   as in glm()
#   plain      the columns of a wide `.` that are not in `terms`, named by their features; see expand_dot()
#   columns    the variables that have a value for each row, which `newdata` must therefore hold

from_formula <- function(arguments, taken, na_action, missing_cells) {
  data <- arguments[["data"]]
  if (is.null(rlang::f_lhs(arguments$x))) abort("A formula needs a response.")
  if (!is.null(arguments[["y"]])) abort("A formula names the response, so give no `y`. Its table goes in `data`.")
  roles <- call_python("column_roles", list(names = I(as.character(setdiff(names(data), taken))),
                                            wanted = list("aside", "people")))
  if ("groups" %in% names(arguments)) arguments["groups"] <- list(arguments$groups %||% donors(data, roles$people))
  aside <- setdiff(c(roles$aside, row_number_columns(data), other_responses(arguments$x, data, taken)),
                   arguments[["allow"]])
  expanded <- expand_dot(arguments$x, data, taken, aside, arguments[["subset"]])

  refuse_specials(expanded$formula)
  if (missing_cells) {
    for (name in intersect(all.vars(rlang::f_rhs(expanded$formula)), names(data))) {
      if (has_blank_cells(data[[name]])) data[[name]] <- without_blanks(data[[name]])
    }
  }
  frame <- stats::model.frame(model_terms(expanded$formula), data, na.action = stats::na.pass)
  if (has_blank_cells(frame[[1]])) frame[[1]] <- without_blanks(frame[[1]])
  terms <- stats::terms(frame)
  design <- list(
    formula = if (length(expanded$plain)) arguments$x else stats::formula(terms), terms = terms, plain = expanded$plain,
    columns = c(row_variables(attr(stats::delete.response(terms), "variables"), data, environment(terms), nrow(frame)),
                unname(expanded$plain))
  )
  kept <- select_rows(with_columns(frame, as.list(data)[design$plain]), arguments, na_action)
  frame <- without_unused_levels(kept$frame)
  design$levels <- stats::.getXlevels(terms, frame)
  constant <- names(Filter(function(levels) length(levels) < 2, design$levels))
  if (length(constant)) abort("`", constant[1], "` has one level in the rows used. Take it out of the formula.")
  built <- stats::model.matrix(terms, frame)
  design$contrasts <- attr(built, "contrasts")
  features <- features_in_order(built, frame, expanded, attr(terms, "term.labels"))
  has_row_names <- is.data.frame(data) && !is.null(given_row_names(data))
  if (has_row_names || kept$changed) rownames(features$x) <- rownames(frame)

  arguments <- with_formula_settings(kept$arguments, terms, frame, features$terms)
  arguments[c("x", "y")] <- list(features$x, stats::model.response(frame))
  list(arguments = arguments, training = c(kept$training, list(design = design, frame = frame)),
       levels = indicated_levels(design, features$terms))
}

is_blank <- function(labels) !nzchar(trimws(labels))

without_blanks <- function(labels) replace(labels, is_blank(labels), NA)

# read.csv() reads an empty cell of text as "". Beside just one other label, that is a flag's "no".
has_blank_cells <- function(column) {
  is_labels(column) && any(is_blank(column)) && length(unique(stats::na.omit(without_blanks(column)))) > 1
}

# coxph() gives these terms a meaning. model.matrix() would take them for features.
refuse_specials <- function(formula) {
  is_called <- function(name) sum(all.names(formula) == name) > sum(all.vars(formula, unique = FALSE) == name)
  special <- Filter(is_called, c("strata", "cluster", "frailty", "tt"))
  if (length(special)) {
    abort("A formula cannot hold ", special[1], "(). Each cohort in `domain` has its own baseline, and `groups` ",
          "names the clusters.")
  }
}

# The levels of the factors that enter as they are, with an indicator for each level but the first.
indicated_levels <- function(design, feature_terms) {
  levels <- design$levels[names(design$levels) %in% design$columns]
  feature_terms <- unquoted(feature_terms)
  is_indicated <- function(name) {
    treatment <- identical(design$contrasts[[name]], "contr.treatment")
    treatment && identical(names(which(feature_terms == name)), paste0(name, levels[[name]][-1]))
  }
  levels[Filter(is_indicated, names(levels))]
}

# The default of `groups`: as on the command line, a column of donors or families whose values repeat.
donors <- function(data, candidates) {
  if (!length(candidates)) return(NULL)
  columns <- lapply(as.list(data)[candidates], function(column) without_blanks(as.character(column)))
  found <- call_python("default_groups", list(table = list2DF(columns)))
  for (note in found$notes) message(note)
  found$groups
}

# A variable that was only subtracted is forgotten, so that new rows need not have it.
# terms(simplify = TRUE) would also reorder the variables, and so rename the interactions.
model_terms <- function(formula) {
  terms <- stats::terms(formula)
  factors <- attr(terms, "factors")
  if (!length(factors)) abort("The formula has no features.")
  offsets <- attr(terms, "offset")
  used <- rowSums(factors) > 0 | seq_len(nrow(factors)) %in% c(attr(terms, "response"), offsets)
  structure(terms, variables = attr(terms, "variables")[c(TRUE, used)], factors = factors[used, , drop = FALSE],
            offset = if (length(offsets)) match(offsets, which(used)))
}

without_unused_levels <- function(frame) {
  for (name in names(frame)[vapply(frame, is.factor, NA)]) {
    used <- droplevels(frame[[name]])
    if (nlevels(used) == nlevels(frame[[name]])) next
    if (!is.null(attr(frame[[name]], "contrasts"))) warning("`", name, "` lost levels, and so its contrasts.")
    frame[[name]] <- used
  }
  frame
}

# The features, in the order that model.matrix() gives the whole formula, and the term of each.
features_in_order <- function(built, frame, expanded, labels) {
  assign <- attr(built, "assign")
  assign <- assign[assign > 0]
  order <- order(c(assign, match(expanded$leaders, unquoted(labels))))
  x <- design_matrix(built, frame, expanded$plain)
  if (is.unsorted(order)) x <- x[, order, drop = FALSE]
  list(x = x, terms = stats::setNames(c(labels[assign], sprintf("`%s`", expanded$plain))[order], colnames(x)))
}

design_matrix <- function(built, table, plain) {
  built <- built[, attr(built, "assign") > 0, drop = FALSE] # without the intercept
  columns <- unclass(table)[plain]
  check_numbers(columns)
  bound_columns(c(list(built), columns), nrow(built), list(NULL, c(unquoted(colnames(built)), names(plain))))
}

unquoted <- function(names) gsub("`", "", names, fixed = TRUE)

# What a formula says about the other arguments.
with_formula_settings <- function(arguments, terms, frame, feature_terms) {
  if (!attr(terms, "intercept")) {
    if (!"fit_intercept" %in% names(arguments)) abort("This function always fits an intercept: drop `0` or `- 1`.")
    arguments$fit_intercept <- FALSE
  }
  if (!is.null(offset <- stats::model.offset(frame))) {
    if (!"offset" %in% names(arguments)) abort("This function takes no offset.")
    arguments$offset <- offset
  }
  if ("allow" %in% names(arguments)) arguments["allow"] <- list(c(arguments$allow, all.vars(rlang::f_rhs(arguments$x))))
  if (!is.null(names(arguments[["penalty_factor"]]))) {
    arguments$penalty_factor <- penalties_by_feature(arguments$penalty_factor, feature_terms)
  }
  arguments
}

# A name that is no feature's stands for all columns of that term, or else of the terms made from that variable alone.
penalties_by_feature <- function(penalties, feature_terms) {
  features <- names(feature_terms)
  is_feature <- names(penalties) %in% features
  by_feature <- list()
  for (name in names(penalties)[!is_feature]) {
    wanted <- unquoted(feature_terms) == unquoted(name)
    if (!any(wanted)) wanted <- vapply(feature_terms, function(term) identical(all.vars(str2lang(term)), name), NA)
    by_feature[if (any(wanted)) features[wanted] else name] <- penalties[name] # Python reports an unknown name
  }
  by_feature[names(penalties)[is_feature]] <- penalties[is_feature]
  unlist(by_feature)
}

# A blank label is missing unless it was a level. A column of nothing but NA is logical, whatever it stands for.
with_missing_cells <- function(data, design) {
  classes <- attr(design$terms, "dataClasses")
  for (name in intersect(names(classes), design$columns)) {
    levels <- design$levels[[name]]
    column <- data[[name]]
    if (is.logical(column) && all(is.na(column))) {
      if (!is.null(levels)) data[[name]] <- factor(column, levels)
      if (classes[[name]] == "numeric") data[[name]] <- as.double(column)
    } else if (is_labels(column) && any(is_blank(column)) && !any(is_blank(levels))) {
      data[[name]] <- without_blanks(column)
    }
  }
  data
}

# The features of new rows, and the sum of the formula's offsets there.
design_rows <- function(design, data) {
  absent <- setdiff(design$columns, names(data))
  if (length(absent)) abort("`newdata` lacks variables of the model: ", listing(absent), ".")
  terms <- stats::delete.response(design$terms)
  data <- with_missing_cells(data, design)
  frame <- stats::model.frame(terms, data, na.action = stats::na.pass, xlev = design$levels)
  stats::.checkMFClasses(attr(terms, "dataClasses"), frame)
  built <- stats::model.matrix(terms, frame, contrasts.arg = design[["contrasts"]])
  x <- design_matrix(built, data, design$plain)
  dimnames(x)[1] <- list(given_row_names(data))
  list(x = x, offset = stats::model.offset(frame))
}
