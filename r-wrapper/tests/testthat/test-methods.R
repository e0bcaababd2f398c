test_that("the usual methods agree with each other", {
  fit <- transfer_regression(y ~ ., samples, domain = tissue, target = "target", seed = 1)
  expect_equal(fitted(fit), drop(cbind(1, d$x[1:60, ]) %*% coef(fit)))
  expect_equal(fitted(fit) + residuals(fit), d$y[1:60])
  expect_equal(augment(fit, samples)$.resid, c(residuals(fit), rep(NA, 240)))
  expect_equal(augment(fit, newdata = samples[1:2, ])$.fitted, fitted(fit)[1:2])
  expect_equal(unname(confint(fit, c(3, 1), 0.9)[, 1]), tidy(fit, TRUE, 0.9)$conf.low[c(3, 1)])
  expect_identical(summary(fit, features = "1-Mar")$feature, "1-Mar")
  expect_identical(glance(fit)$n_sources, 2L)
  expect_output(print(fit), "source_3")
})

test_that("fits survive saveRDS and save_model", {
  fit <- trans_ptlr(y ~ ., samples, domain = tissue, target = "target")
  saveRDS(list(fit, samples[1:60, ]), path <- tempfile())
  code <- sprintf("s <- readRDS('%s'); cat(identical(predict(s[[1]], s[[2]]), fitted(s[[1]])))", path)
  expect_match(in_new_r(code), "TRUE")
  expect_identical(coef(load_model(save_model(fit, tempfile()))), coef(fit))
})

test_that("without a usable Python the package loads and says what to do", {
  printed <- in_new_r("x <- omicferry_sitrep()", "RETICULATE_PYTHON=/no/such/python")
  expect_match(printed, "/no/such/python.*pip install")
})

test_that("results print, tidy, plot and report", {
  cohort <- simulate_cohort(4, n_neg_neg = 5, n_neg_pos = 0, n_pos_neg = 0, n_pos_pos = 5, n_de = 2, seed = 1)
  groups <- list(cohort$x, cohort$y, cohort$domain, "AA", "EA")
  audited <- do.call(audit, c(groups, estimator = "linear", repeats = 2))
  reported <- list(
    audited,
    compare_methods(y ~ ., samples, domain = tissue, target = "target", methods = "ptlr"),
    sweep_tasks(samples, responses = c("g4", "g5"), domain = "tissue", targets = "target", methods = "ptlr", n_jobs = 2)
  )
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  for (result in c(reported, list(do.call(discrepancy, groups), summarise_audits(list(audited, audited))))) {
    expect_s3_class(tidy(result), "tbl_df")
    expect_output(print(result), "[0-9]")
    expect_identical(plot(result), result)
    expect_gt(nrow(ggplot2::layer_data(ggplot2::autoplot(result), 2)), 1)
  }
  for (result in reported) {
    expect_match(readLines(write_report(result, tempfile()), warn = FALSE), "<img", all = FALSE)
  }
  fit <- fit_matrix(unname(d$x))
  for (which in c("sources", "cv", "coefficients", "residuals")) {
    expect_identical(plot(fit, which), fit)
    expect_gt(nrow(ggplot2::layer_data(ggplot2::autoplot(fit, which), 2)), 1)
  }
})

test_that("read_omics reads text and R's own files", {
  utils::write.csv2(samples[1:5, c(1:5, 7)], text <- tempfile(fileext = ".csv"), row.names = FALSE)
  saveRDS(samples[1:5, c(1:5, 7)], rds <- tempfile(fileext = ".rds"))
  for (path in c(text, rds)) {
    expect_message(read <- read_omics(path), "5 rows")
    expect_equal(read, samples[1:5, c(1:5, 7)])
  }
})

test_that("folds count from 1 and can be passed on", {
  folds <- target_kfold(d$domain[1:60], "target", n_splits = 3)
  expect_setequal(unlist(lapply(folds, `[[`, "test")), 1:60)
  foldid <- rep(1:3, each = 20)[order(unlist(lapply(folds, `[[`, "test")))]
  expect_equal(pnlr(d$x[1:60, ], d$y[1:60], cv = folds)$lambda, pnlr(d$x[1:60, ], d$y[1:60], foldid = foldid)$lambda)
})

test_that("the core says what sets a fit's family apart", {
  traits <- function(fit) unclass(fit)[c("family", "censored", "heavy_tailed")]
  expect_identical(traits(ptlr(d$x, d$y, seed = 1)), list(family = "t", censored = FALSE, heavy_tailed = TRUE))
  survival <- transfer_regression(d$x, cbind(exp(-d$y), seq_along(d$y) %% 2), family = "survival", seed = 1)
  expect_identical(traits(survival), list(family = "cox", censored = TRUE, heavy_tailed = FALSE))
})
