test_that("every form of input gives the same fit, with names kept exactly", {
  expected <- coef(fit_matrix())
  expect_identical(names(expected)[-1], colnames(d$x))
  cohorts <- lapply(split(1:300, d$domain), function(rows) list(x = d$x[rows, ], y = d$y[rows]))
  cohorts$source_2$x <- cohorts$source_2$x[, 30:1]
  fits <- list(
    fit_matrix(samples[-(1:3)]),
    fit_matrix(Matrix::Matrix(d$x, sparse = TRUE), domain = factor(d$domain, c("unused", rev(unique(d$domain))))),
    trans_ptlr(y ~ ., data = samples, domain = tissue, target = "target", seed = 1),
    trans_ptlr(y ~ . - sample, samples, domain = "tissue", target = "target", seed = 1),
    trans_ptlr(target = cohorts$target, source = unname(cohorts[1:3]), seed = 1),
    trans_ptlr(cohorts$target, cohorts[1:3], nfolds = 5, seed = 1)
  )
  for (fit in fits) expect_equal(coef(fit), expected, tolerance = 1e-12)
})

test_that("formulas handle factors, transforms and offsets as lm does", {
  formula <- mpg ~ poly(wt, 2) + factor(cyl) + offset(hp / 100)
  fit <- pnlr(formula, mtcars, lambda = 0)
  expect_equal(coef(fit), coef(lm(formula, mtcars)), tolerance = 1e-6)
  expect_equal(predict(fit, mtcars[3, ]), predict(lm(formula, mtcars), mtcars[3, ]), tolerance = 1e-6)
})

test_that("a formula takes twenty thousand genes", {
  wide <- as.data.frame(matrix(sin(seq_len(20 * 20001)^2), 20))
  expect_length(coef(pnlr(V1 ~ ., wide, lambda = 0.3)), 20001)
})

test_that("NA of any type is missing, and is located from 1", {
  for (missing in list(c(1L, NA), c(TRUE, NA), c("a", NA), factor(c("a", NA)))) {
    expect_error(fit_matrix(groups = rep(missing, 150)), "`groups` is missing in 150 rows, first at row 2")
  }
  expect_error(fit_matrix(y = replace(1:300, 7, NA)), "`y` is NA or infinite in 1 row, first at row 7")
  expect_error(fit_matrix(matrix(replace(1:600, 305, NA), 300)), "`x` has NA at row 5, column 2")
  expect_identical(prognosis_labels(c(9L, NA, 9L), c(TRUE, TRUE, NA)), c(0, NA, NA))
})

test_that("the string NA is a group", {
  fit <- fit_matrix(domain = sub("target", "NA", d$domain), target = "NA")
  expect_identical(coef(fit), coef(fit_matrix()))
})

test_that("one row, one column and one source keep their shapes", {
  fit <- fit_matrix(d$x[1:140, 2, drop = FALSE], d$y[1:140], d$domain[1:140], sources = "source_1")
  expect_named(coef(fit), c("(Intercept)", "1-Mar"))
  expect_identical(fit$source_report$source, "source_1")
  expect_equal(predict(fit, samples[1, ]), fitted(fit)[1])
  expect_equal(predict(fit_matrix(), d$x[1, ]), fitted(fit_matrix())[1])
})

test_that("conditions use R's names", {
  expect_error(fit_matrix(lambda = -1), "`lambda` must be", class = "omicferry_InputError")
  expect_error(fit_matrix(domain = NULL), "no `domain` arrived")
  expect_error(fit_matrix(lamda = 1), "Unknown argument `lamda`")
  expect_warning(fit_matrix(cbind(d$x, flat = 1)), "flat", class = "omicferry_warning")
  expect_match(paste(capture_messages(fit_matrix(progress = TRUE)), collapse = ""), "Fitting TransPtLR: 1 of")
})

test_that("set.seed fixes the fit at any number of workers", {
  fit <- function(seed, n_jobs) {
    set.seed(seed)
    coef(transfer_regression(d$x, d$y, d$domain, "target", n_jobs = n_jobs))
  }
  expect_identical(fit(1, 1), fit(1, 2))
  expect_false(identical(fit(1, 1), fit(2, 1)))
})

test_that("classes keep their type and order", {
  y <- factor(ifelse(d$y > 0, "high", "low"), c("low", "unused", "high"))
  fit <- transfer_classifier(d$x, y, d$domain, "target", seed = 1)
  expect_gt(cor(fitted(fit), d$y[1:60]), 0.6)
  expect_identical(predict(fit, d$x, "class") == "high", predict(fit, d$x) > 0.5)
  flags <- transfer_regression(d$x, d$y > 0, d$domain, "target", family = "binomial", seed = 1)
  expect_identical(predict(flags, d$x, "class"), predict(fit, d$x) > 0.5)
})

test_that("a dot leaves out identifiers and outcomes, and donors become groups", {
  table <- transform(samples, sample = factor(sample), donor = factor(1:300 %% 100), OS_time = y, check.names = FALSE)
  fit_table <- function(formula) trans_ptlr(formula, table, domain = tissue, target = "target", seed = 1)
  expect_match(paste(capture_messages(fit <- fit_table(y ~ .)), collapse = ""), "a donor stay.*sample, donor, OS_time")
  expect_equal(unname(coef(fit)), unname(coef(fit_matrix(groups = table$donor))))
  expect_true("OS_time" %in% suppressMessages(fit_table(y ~ . + OS_time))$features)
  fit <- suppressMessages(fit_table(y ~ . - sample - donor))
  expect_equal(predict(fit, table[1:2, !names(table) %in% c("sample", "donor")]), fitted(fit)[1:2], ignore_attr = TRUE)
})

test_that("R's habits work or are refused, and are never ignored", {
  fit <- transfer_regression(d$x, d$y > 0, d$domain, "target", family = binomial, seed = 1)
  expect_equal(tidy(fit, exponentiate = TRUE)$estimate, unname(exp(coef(fit))))
  expect_identical(nobs(fit), 60L)
  expect_error(predict(fit, new_data = d$x), "not `new_data`")
  expect_error(transfer_regression(d$x, d$y > 0, family = binomial("probit")), "usual link")
  expect_error(pnlr(y ~ ., samples, contrasts = list()), "Unknown argument `contrasts`")
  survival <- structure(cbind(time = c(200, 200, 2000), status = c(1, 0, 0)), type = "right", class = "Surv")
  expect_identical(prognosis_labels(survival), c(0, NA, 1))
})

test_that("a formula keeps what it is told to, and unknown donors stand alone", {
  cars <- transform(mtcars, donor = c(NA, 1:15, NA, 1:15), time = qsec %% 1)
  expect_match(capture_messages(fit <- pnlr(mpg ~ 0 + . + log1p(time), cars, seed = 1))[1], "share a donor")
  expect_identical(fit$intercept, 0)
  expect_false("time" %in% fit$features)
  cohort <- simulate_cohort(4, n_neg_neg = 2, n_pos_pos = 2, seed = 1)
  table <- data.frame(y = cohort$y, group = cohort$domain, noise = sin(1:520), time = cohort$y + cos(1:520))
  auroc <- function(formula, ...) {
    result <- audit(formula, table, group, "AA", "EA", estimator = "linear", experiments = "mixture0", repeats = 1, ...)
    result$summary$auroc
  }
  expect_lt(suppressMessages(auroc(y ~ ., seed = 1)), 0.6)
  expect_gt(min(auroc(y ~ . + time, seed = 1), auroc(y ~ ., allow = "time", seed = 1)), 0.7)
})

test_that("prognosis labels take the unit of time from the name that was written", {
  patients <- data.frame(OS_MONTHS = c(10, 10, 40), dead = c(1, 0, 0))
  expect_identical(prognosis_labels(patients$OS_MONTHS, patients$dead), c(0, NA, 1))
  expect_identical(prognosis_labels(patients$OS_MONTHS * 30, patients$dead), c(0, NA, 1))
  expect_identical(prognosis_labels(patients$OS_MONTHS, patients$dead, time_unit = "years"), c(1, 1, 1))
  skip_if_not_installed("survival")
  expect_identical(with(patients, prognosis_labels(survival::Surv(OS_MONTHS, dead))), c(0, NA, 1))
})

test_that("the default groups are the command line's, and an unknown one stands alone", {
  fit <- function(column, ...) {
    rows <- data.frame(d$x[1:60, 4:9], y = d$y[1:60], column)
    coef(suppressMessages(transfer_regression(y ~ ., rows, seed = 1, ...)))
  }
  pairs <- rep(1:30, 2)
  grouped <- fit(list(batch = 1), groups = pairs)
  expect_false(identical(grouped, fit(list(batch = 1))))
  for (column in list(list(FID = pairs), list(case_id = pairs))) expect_equal(fit(column), grouped)
  for (column in list(list(FID = 0), list(FID = 1:2), list(patient = ""))) {
    expect_equal(fit(column), fit(list(batch = 1)))
  }
})

test_that("a blank cohort is unknown, and only what cost a row is blamed for it", {
  rows <- data.frame(g4 = replace(d$x[, 4], 70, NA), y = d$y, tissue = replace(d$domain, 70:89, ""))
  expect_message(fit <- transfer_regression(y ~ g4, rows, domain = tissue, target = "target"),
                 "Left out 20 of 300 rows with missing values: domain (20).", fixed = TRUE)
  expect_setequal(fit$source_report$source, setdiff(d$domain, "target"))
})

test_that("saveRDS() and save_model() are told apart", {
  saveRDS(fit <- pnlr(mpg ~ wt, mtcars), path <- tempfile(fileext = ".rds"))
  expect_error(load_model(path), "with readRDS")
  expect_warning(save_model(fit, path, overwrite = TRUE), "opens with load_model")
  expect_equal(coef(load_model(path)), coef(fit))
})
