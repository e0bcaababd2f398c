x <- d$x[, 4:12]
y <- cbind(a = d$y, b = d$x[, 1] + x[, 1])
y[c(2, 70), "a"] <- NA
table <- data.frame(y, x, tissue = d$domain)
fit_rows <- function(x, y, ...) transfer_regression(x, y, table$tissue, "target", seed = 1, ...)
fit <- fit_rows(x, y)

test_that("a matrix, a table, cbind() and lists give one panel", {
  cohorts <- lapply(split(1:300, d$domain), function(rows) list(x = x[rows, ], y = y[rows, ]))
  by_formula <- function(...) transfer_regression(..., domain = tissue, target = "target", seed = 1)
  fits <- list(fit_rows(x, table[1:2]), by_formula(cbind(a, b) ~ ., table),
               transfer_regression(cohorts$target, cohorts[1:3], seed = 1))
  for (other in fits) expect_equal(coef(other), coef(fit))
  expect_identical(dimnames(coef(fit)), list(c("(Intercept)", colnames(x)), c("a", "b")))
  expect_equal(coef(fit)[, "b"], coef(fit_rows(x, y[, "b"])), tolerance = 0.05)
  expect_identical(by_formula(cbind(a, exp(b / 9)) ~ g4, table)$responses, c("a", "y2"))
  table$b[2] <- NA
  expect_message(expect_identical(nobs(by_formula(cbind(a, b) ~ ., table)), 59L), "Left out 1 of 300")
  expect_error(pnlr(x, y), "one value for each")
  expect_error(fit_rows(x, y, external = list(other = c(g4 = 1))), "panel")
})

test_that("the methods have a column or a label for each response", {
  expect_equal(predict(fit, x), cbind(1, x) %*% coef(fit))
  expect_equal(fitted(fit) + residuals(fit), y[1:60, ])
  expect_equal(augment(fit, table)$.resid[1:60, ], residuals(fit))
  limits <- predict(fit, x[1, , drop = FALSE], interval = "prediction")
  expect_identical(dimnames(limits), list(NULL, c("a", "b"), c("fit", "lwr", "upr")))
  expect_equal(limits[1, , "fit"], fitted(fit)[1, ])
  expect_equal(tidy(fit)$estimate[tidy(fit)$response == "b"], unname(coef(fit)[, "b"]))
  expect_identical(rownames(confint(fit, "g5")), c("a:g5", "b:g5"))
  expect_identical(glance(fit)$n_responses, 2L)
  expect_output(print(fit), "2 responses: a, b.*at least one response.*of 2 responses")

  loaded <- load_model(save_model(fit, tempfile()))
  expect_equal(predict(loaded, x[1, ], interval = "prediction"), limits)
  expect_equal(tidy(loaded, conf.int = TRUE), tidy(fit, conf.int = TRUE))
  expect_error(save_model(fit, tempfile(), rows = TRUE), "without its `rows`")
  withr::local_pdf(NULL)
  for (which in c("sources", "coefficients", "forest")) expect_identical(plot(loaded, which), loaded)
})

test_that("R ends quietly while a worker process is idle", {
  skip_on_os("windows")
  # A fit that is short enough for a test would end before its worker had started.
  python <- paste("from omicferry.core.processes import _borrowed_process",
                  "with _borrowed_process(abs, None, 1) as (_, loading): loading.result()", sep = "\n")
  code <- c("label <- prognosis_labels(1, 1)", sprintf("reticulate::py_run_string(%s)", deparse1(python)), "cat(label)")
  expect_identical(in_new_r(code), "0")
})
