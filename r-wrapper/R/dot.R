# The `.` of a formula: which columns it stands for, and how thousands of them get past terms().

wide_dot <- 500 # columns; terms() takes time and memory in the square of their number
max_dot_terms <- 5000

# The formula with its `.` written out. In a wide `.`, only the first of each run of numeric columns is written.
# The others are `plain`: they join the model matrix as they are, each after its entry in `leaders`.
expand_dot <- function(formula, data, taken, aside, subset) {
  named <- all.vars(rlang::f_rhs(formula))
  if (!"." %in% named) return(list(formula = formula, plain = character(), leaders = character()))
  dot <- dot_columns(formula, data, taken, aside, subset)
  in_run <- length(dot) > wide_dot & only_adds_dot(rlang::f_rhs(formula)) & !dot %in% named
  in_run <- in_run & vapply(as.list(data)[dot], is_number, NA)
  is_plain <- in_run & c(FALSE, utils::head(in_run, -1))
  written <- dot[!is_plain]
  if (length(written) > max_dot_terms) {
    abort("`.` can stand for at most ", max_dot_terms, " columns that are factors or in interactions, but there are ",
          length(written), ". Give the features as a matrix `x`.")
  }
  terms <- Reduce(function(sum, term) call("+", sum, term), lapply(written, as.name))
  rlang::f_rhs(formula) <- replace_dot(rlang::f_rhs(formula), terms)
  plain <- dot[is_plain]
  names(plain) <- paste0(plain, ifelse(vapply(as.list(data)[plain], is.logical, NA), "TRUE", "")) # as model.matrix()
  list(formula = formula, plain = plain, leaders = written[cumsum(!is_plain)][is_plain])
}

replace_dot <- function(expression, replacement) do.call(substitute, list(expression, list(. = replacement)))

only_adds_dot <- function(expression) {
  if (!is.call(expression) || !"." %in% all.vars(expression)) return(TRUE)
  deparse1(expression[[1]]) %in% c("+", "-", "(") && all(vapply(as.list(expression)[-1], only_adds_dot, NA))
}

# Every column that has no other role and is not set aside, unless the formula adds it by name.
dot_columns <- function(formula, data, taken, aside, subset) {
  if (!is.data.frame(data)) abort("A formula with `.` needs a data frame in `data`.")
  if (anyDuplicated(names(data))) abort("`data` has two columns named `", names(data)[anyDuplicated(names(data))], "`.")
  terms <- stats::terms(formula, allowDotAsName = TRUE)
  added <- unquoted(attr(terms, "term.labels"))
  offsets <- as.list(attr(terms, "variables"))[-1][attr(terms, "offset")]
  roles <- c(taken, unlist(lapply(offsets, all.vars)))
  dot <- setdiff(names(data), c(all.vars(rlang::f_lhs(formula)), setdiff(roles, added)))
  is_id <- function(column) inherits(column, c("character", "factor")) && !anyDuplicated(column)
  left_out <- setdiff(dot[dot %in% aside | vapply(as.list(data)[dot], is_id, NA)], added)
  unasked <- setdiff(left_out, all.vars(rlang::f_rhs(formula)))
  if (length(unasked)) {
    message("Left out of `.` as identifiers, flags or outcomes: ", listing(unasked, paragraph_width), ".")
  }
  dot <- setdiff(dot, left_out)
  constant <- constant_labels(as.data.frame(data)[setdiff(dot, all.vars(rlang::f_rhs(formula)))], subset)
  if (length(constant)) message("Left out of `.` for having one level: ", listing(constant, paragraph_width), ".")
  setdiff(dot, constant)
}

# Such as the column of cohorts, in the rows of one cohort. model.matrix() would refuse them.
constant_labels <- function(data, subset) {
  rows <- subset_rows(subset %||% TRUE, data)
  is_constant <- function(column) is_labels(column) && length(unique(stats::na.omit(column[rows]))) == 1
  names(Filter(is_constant, as.list(data)))
}

# As on the command line: columns named like the response, as other drugs' are, which new samples would lack.
other_responses <- function(formula, data, taken) {
  response <- rlang::f_lhs(formula)
  if (!"." %in% all.vars(rlang::f_rhs(formula)) || rlang::is_call(response, "Surv")) return(NULL)
  responses <- all.vars(response)
  numbers <- names(Filter(is_number, as.list(data)))
  candidates <- as.character(setdiff(numbers, c(responses, taken)))
  unlist(call_python("other_responses", list(responses = I(responses), names = I(candidates))))
}

# As on the command line: a leading column that just numbers the rows, such as the `X` of read.csv().
row_number_columns <- function(data, n_leading = 5, min_rows = 5) {
  counts_rows <- function(column) {
    is.numeric(column) && length(column) >= min_rows && !anyNA(column) && all(diff(sort(column)) == 1)
  }
  if (is.data.frame(data)) names(Filter(counts_rows, utils::head(as.list(data), n_leading)))
}
