clinic <- data.frame(
  stage = factor(rep_len(c("low", "middle", "high", "low"), 300), c("low", "unused", "middle", "high")),
  d$x[, 4:9], sex = rep_len(c("F", "M", "M"), 300)
)
outcome <- d$y + 2 * (clinic$stage == "high")
clinic$stage[c(2, 100)] <- NA
clinic$g5[c(3, 200)] <- NA
table <- cbind(clinic, outcome, tissue = d$domain)
fit_table <- function(formula, ..., data = table) {
  transfer_regression(formula, data, domain = "tissue", target = "target", seed = 1, ...)
}
reloaded <- function(fit, ...) load_model(save_model(fit, tempfile(), ...))

test_that("factors, text and missing cells give one fit from a table, a formula or indicators", {
  fit <- fit_table(outcome ~ ., penalty_factor = c(stage = 0))
  indicators <- model.matrix(fit)[, -1]
  fit_x <- function(x, ...) transfer_regression(x, outcome, d$domain, "target", seed = 1, ...)
  expect_identical(nobs(fit), 60L)
  expect_true(all(c("stagemiddle", "stagehigh") %in% fit$selected_features))
  expect_equal(coef(fit_x(indicators, penalty_factor = c(stagemiddle = 0, stagehigh = 0))), coef(fit))
  expect_equal(coef(from_table <- fit_x(clinic, penalty_factor = c(stage = 0))), coef(fit))
  expect_equal(coef(fit_x(clinic, penalty_factor = c(stagehigh = 1, stage = 0), subset = -1)),
               coef(fit_table(outcome ~ ., penalty_factor = c(stagemiddle = 0), subset = -1)))
  expected <- unname(predict(fit, table))
  for (model in list(fit, from_table, reloaded(fit))) {
    expect_equal(coef(model), coef(fit))
    for (newdata in list(rev(table), indicators, unname(indicators))) {
      expect_equal(unname(predict(model, newdata)), expected)
    }
    expect_equal(unname(predict(model, table[2, ])), expected[2])
    expect_identical(rownames(confint(model, c("sexM", "stage"))), c("sexM", "stagemiddle", "stagehigh"))
    expect_error(predict(model, transform(table, stage = "new")), "new")
  }
  expect_error(predict(fit, indicators / 2), "stand for a factor")
  expect_error(pnlr(clinic, outcome), "not numbers: stage, sex")
})

test_that("cells that read.csv() leaves blank or untyped are missing", {
  fit <- fit_table(outcome ~ .)
  blank <- transform(table, stage = factor(ifelse(is.na(stage), "", as.character(stage)), c("", levels(stage))))
  expect_equal(coef(fit_table(outcome ~ ., data = blank)), coef(fit))
  untyped <- transform(table[2, ], stage = NA, g5 = NA)
  typed <- transform(table[2, ], g5 = NA_real_)
  for (model in list(fit, reloaded(fit))) {
    expect_equal(unname(predict(model, blank)), predict(fit, table))
    expect_equal(predict(model, untyped), predict(fit, typed))
  }
  expect_identical(fit_table(outcome ~ flag, data = cbind(table, flag = c("", "yes")))$features, "flagyes")
})

test_that("factors that are not plain indicators keep model.matrix's columns", {
  table <- transform(table, site = factor(1:300 %% 55), grade = ordered(1:300 %% 4))
  for (formula in list(outcome ~ g4 + site, outcome ~ grade + sex * g4, outcome ~ 0 + sex + stage)) {
    fit <- suppressWarnings(fit_table(formula, data = table))
    x <- model.matrix(fit)[1:60, fit$features]
    expect_identical(fit$features, setdiff(colnames(model.matrix(fit)), "(Intercept)"))
    expect_equal(predict(reloaded(fit), x), fitted(fit), ignore_attr = TRUE)
  }
})

test_that("a source in a list may lack features", {
  cohorts <- lapply(split(1:300, d$domain), function(rows) list(x = clinic[rows, ], y = outcome[rows]))
  cohorts$source_1$x[c("stage", "g4")] <- NULL
  table[d$domain == "source_1", c("stage", "g4")] <- NA
  expect_equal(coef(transfer_regression(cohorts$target, cohorts[1:3], seed = 1)),
               coef(fit_table(outcome ~ ., data = table)))
})

test_that("a factor or text chooses the classifier, with any number of classes", {
  table$outcome <- cut(outcome, quantile(outcome, 0:3 / 3), c("mild", "fair", "bad"), include.lowest = TRUE)
  fit <- fit_table(outcome ~ ., data = table)
  expect_output(print(fit), 'Family: multinomial.*"mild", "fair", "bad"')
  link <- cbind(1, model.matrix(fit)[4:9, -1]) %*% coef(fit)
  expect_equal(predict(fit, table[4:9, ], "link"), link)
  expect_equal(predict(fit, table[4:9, ], "prob"), exp(link) / rowSums(exp(link)))
  expect_equal(predict(fit, type = "link")[4:9, ], link, ignore_attr = TRUE)
  expect_equal(fitted(fit) + residuals(fit), diag(3)[table$outcome[1:60], ], ignore_attr = TRUE)
  expect_identical(augment(fit, type.predict = "class")$.fitted, predict(fit, table[1:60, ], "class"))
  expect_identical(predict(reloaded(fit), table, "class"), predict(fit, table, "class"))
  expect_equal(tidy(fit)$estimate[tidy(fit)$class == "bad"], unname(coef(fit)[, "bad"]))
  expect_identical(unique(tidy(reloaded(fit), conf.int = TRUE)$class), c("fair", "bad"))
  expect_identical(rownames(confint(fit, "g4")), c("fair:g4", "bad:g4"))
  for (which in c("coefficients", "forest")) expect_match(as.character(ggplot2::autoplot(fit, which)$data$label), ":")

  two <- fit_table(ifelse(outcome == "bad", "yes", "no") ~ ., data = table)
  expect_output(print(reloaded(two)), 'Family: binomial.*class is "yes", against "no"')
  expect_error(fit_table(outcome ~ ., data = table, family = "gaussian"), "is a factor")
  with_fifth <- function(label) fit_table(replace(as.character(outcome), 5, label) ~ ., data = table)
  expect_equal(coef(with_fifth("")), coef(with_fifth(NA)))
  expect_error(transfer_classifier(d$x, replace(as.character(table$outcome), 5, "")), "blank in some rows")
  expect_output(print(summary(fit)), "debiased.*Reference class: +mild")
  expect_output(print(tidy(fit, conf.int = TRUE)), "debiased.*Reference class: +mild")
  expect_match(fit_figure(fit, "forest")$axis, "against mild")
  expect_error(plot(fit, "roc"), 'no plot of roc. It has "sources", "coefficients", "forest"')
  expect_error(fit_table(replace(format(round(outcome)), 5, "n/a") ~ .), "n/a")
})

test_that("a model saved without rows predicts with intervals and summarises, and says what needs the rows", {
  fit <- fit_table(outcome ~ ., offset = g9 / 10)
  loaded <- reloaded(fit)
  limits <- predict(fit, table[1:60, ], interval = "prediction", level = 0.8)
  expect_identical(colnames(limits), c("fit", "lwr", "upr"))
  expect_equal(unname(limits[, "fit"]), fitted(fit))
  expect_gt(mean(outcome[1:60] > limits[, "lwr"] & outcome[1:60] < limits[, "upr"]), 0.7)
  expect_equal(predict(loaded, table[1:60, ], offset = g9 / 10, interval = "prediction", level = 0.8), limits)
  expect_error(predict(loaded, table), "fitted with an `offset`")
  expect_error(predict(loaded, table, interval = "prediction"), "fitted with an `offset`")
  expect_equal(summary(loaded)$q_value, p.adjust(summary(fit)$p_value, "BH"))
  expect_null(loaded$residuals)
  expect_error(plot(loaded, "residuals"), "rows = TRUE")
  expect_error(vcov(loaded), "saved with its `rows`")
  expect_equal(vcov(reloaded(fit, rows = TRUE)), vcov(fit))
  expect_equal(sqrt(diag(vcov(fit, "stage"))), summary(fit, features = "stage")$std_error, ignore_attr = TRUE)
  expect_error(predict(fit, table, interval = "confidence"), "must be")
  expect_error(predict(fit, table, level = 0.5), "needs `interval")
  expect_error(predict(fit, interval = "prediction"), "Give `newdata`")
})
