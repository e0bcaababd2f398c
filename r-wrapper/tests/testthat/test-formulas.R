cars <- transform(mtcars, cyl = factor(cyl), vs = vs == 1, am = c("automatic", "manual")[am + 1])
cars <- cars[c("mpg", "wt", "am", "hp", "vs", "cyl", "qsec")]

expect_as_lm <- function(fit, reference, newdata = cars[c(3, 1, 5), ]) {
  testthat::expect_equal(coef(fit)[names(coef(reference))], coef(reference), tolerance = 1e-5)
  testthat::expect_identical(fit$features, setdiff(names(coef(reference)), "(Intercept)"))
  testthat::expect_equal(fitted(fit), fitted(reference), tolerance = 1e-6)
  testthat::expect_equal(predict(fit, newdata), predict(reference, newdata), tolerance = 1e-6)
}

test_that("columns, coefficients and predictions are lm's", {
  formulas <- list(
    mpg ~ ., mpg ~ cyl + ., mpg ~ . + cyl, mpg ~ log(hp) + . - hp, mpg ~ . - log(hp), log(mpg) ~ wt:am + ., mpg ~ 0 + .,
    mpg ~ (. - cyl - vs)^2 - hp, mpg ~ am * (. - cyl - vs), mpg ~ hp:wt + wt + hp, mpg ~ cyl / wt,
    mpg ~ ordered(cyl) + scale(hp) + splines::ns(wt, 2), mpg ~ -am + cbind(wt, hp) + offset(qsec / 10)
  )
  for (formula in formulas) expect_as_lm(pnlr(formula, cars, lambda = 0), lm(formula, cars))
  expect_as_lm(with(cars, pnlr(mpg ~ wt, lambda = 0, subset = hp > 70)), with(cars, lm(mpg ~ wt, subset = hp > 70)))
})

test_that("the contrasts of the fit hold for new rows", {
  fits <- withr::with_options(list(contrasts = c("contr.sum", "contr.poly")), {
    list(pnlr(mpg ~ cyl + am, cars, lambda = 0), lm(mpg ~ cyl + am, cars))
  })
  expect_as_lm(fits[[1]], fits[[2]])
})

test_that("a wide dot has model.matrix's columns, in its order", {
  genes <- withr::with_seed(1, as.data.frame(matrix(rnorm(32 * 600), 32)))
  wide <- cbind(genes[1:3], cars, genes[-(1:3)], flag = mtcars$gear > 3)
  for (formula in list(mpg ~ ., mpg ~ V9 + cyl + . + log(hp) + V2:am - V20, mpg ~ 0 + .)) {
    fit <- pnlr(formula, wide, lambda = 1, penalty_factor = c(cyl = 0, flag = 0))
    expected <- model.matrix(formula, wide)
    expect_equal(model.matrix(fit), expected[, ], ignore_attr = "assign")
    expect_true(all(coef(fit)[c("cyl6", "cyl8", "flagTRUE")] != 0))
    expect_equal(predict(fit, rev(wide)), drop(expected %*% coef(fit)[colnames(expected)]))
  }
  expect_gt(length(fit$design$plain), 590)
  expect_equal(model.frame(fit)[names(wide)], wide)
  expect_identical(setdiff(fit$features, update(fit, . ~ . - V30)$features), "V30")
  expect_error(predict(fit, wide[names(wide) != "V40"]), "lacks variables of the model: V40")
  expect_error(pnlr(V1 ~ .^2, as.data.frame(matrix(0, 3, 6000))), "at most 5000")
})

test_that("penalty factors follow model.matrix's order, or name features, terms and variables", {
  selected <- function(formula, ...) pnlr(formula, cars, lambda = 100, ...)$selected_features
  expect_identical(selected(mpg ~ cyl + ., penalty.factor = c(0, 0, 1, 1, 1, 1, 1)), c("cyl6", "cyl8"))
  expect_identical(selected(mpg ~ ., penalty_factor = c(cyl = 0, vs = 0)), c("vsTRUE", "cyl6", "cyl8"))
  expect_identical(selected(mpg ~ ., penalty_factor = c(cyl8 = 1, cyl = 0)), "cyl6")
  expect_length(selected(mpg ~ poly(wt, 2) + wt:hp, penalty_factor = c(wt = 0)), 2)
  expect_length(selected(mpg ~ wt + cyl:hp, penalty_factor = c("cyl:hp" = 0)), 3)
  expect_error(selected(mpg ~ ., penalty_factor = c(cly = 0)), "cly")
  expect_error(selected(mpg ~ ., penalty_factor = c(cyl = 0, 1)), "Name all")
})

test_that("expressions are evaluated where they were written", {
  assign("cut", 200, globalenv())
  withr::defer(rm("cut", envir = globalenv()))
  forwarding <- function(...) pnlr(..., lambda = 0)
  fit_both <- function(cut) {
    list(forwarding(mpg ~ wt + I(hp > cut), cars, offset = qsec * 10 / cut, subset = hp < 3 * cut),
         lm(mpg ~ wt + I(hp > cut), cars, offset = qsec * 10 / cut, subset = hp < 3 * cut))
  }
  fits <- fit_both(100)
  restored <- unserialize(serialize(fits[[1]], NULL))
  expect_equal(coef(restored), coef(fits[[2]]), tolerance = 1e-6)
  expect_equal(predict(restored, cars[cars$hp < 300, ]), fitted(fits[[2]]), tolerance = 1e-6)
  wt <- cars$wt
  expect_error(predict(pnlr(mpg ~ wt + hp, cars), cars["hp"]), "lacks variables of the model: wt")
})

test_that("an offset reaches every prediction, once", {
  fit <- pnlr(mpg ~ wt + offset(qsec / 10), cars, offset = log(hp), lambda = 0)
  expect_as_lm(fit, lm(mpg ~ wt + offset(qsec / 10), cars, offset = log(hp)))
  expect_equal(predict(fit, cars, offset = log(cars$hp)), fitted(fit))
  expect_equal(augment(fit, newdata = cars)$.fitted, augment(fit, cars)$.fitted)
  expect_equal(predict(load_model(save_model(fit, tempfile())), cars, offset = log(hp) + qsec / 10), fitted(fit))
  expect_equal(predict(named <- pnlr(mpg ~ wt, cars, offset = "qsec"), cars), fitted(named))
  expect_error(predict(fit, cars[c("wt", "qsec")]), "offset is log\\(hp\\)")
  expect_error(predict(fit, offset = cars$hp), "goes with `newdata`")
  expect_error(predict(pnlr(mpg ~ wt + offset(qsec), cars), as.matrix(cars["wt"])), "has an offset")
  for (fit in list(pnlr(mpg ~ wt, cars, offset = log(cars$hp)), pnlr(cars["wt"], cars$mpg, offset = log(cars$hp)))) {
    expect_error(predict(fit, cars[32:1, ]), "Give `offset`")
    expect_equal(augment(fit, newdata = cars, offset = log(hp))$.fitted, unname(fitted(fit)))
  }
})

test_that("subset, na.action and weights are lm's", {
  holed <- cars
  holed$wt[2] <- holed$mpg[7] <- holed$qsec[9] <- NA
  for (action in list(na.omit, "na.exclude")) {
    expect_message(fit <- pnlr(mpg ~ wt + cyl, holed, weights = qsec, subset = cyl != 6 | hp < 0, na.action = action,
                               lambda = 0), "2 of 25 rows with missing values: mpg \\(1\\), weights \\(1\\)")
    reference <- lm(mpg ~ wt + cyl, holed, weights = qsec, subset = cyl != 6 | hp < 0, na.action = action)
    expect_as_lm(fit, reference, cars[c(3, 5), ])
    expect_equal(residuals(fit, "pearson"), residuals(reference, "pearson"), tolerance = 1e-5)
    expect_equal(model.frame(fit), model.frame(reference), ignore_attr = "terms")
    expect_identical(c(nobs(fit), na.action(fit)), c(nobs(reference), na.action(reference)))
    expect_equal(weights(fit), weights(reference), ignore_attr = TRUE)
    expect_equal(augment(fit, holed)$.fitted, unname(fitted(reference)[rownames(holed)]), tolerance = 1e-6)
  }
  expect_as_lm(suppressMessages(pnlr(mpg ~ ., holed, lambda = 0)), lm(mpg ~ ., holed), holed[1:3, ])
  for (rows in list(-(1:4), c(1:20, 1:5), rownames(cars)[20:5])) {
    expect_as_lm(pnlr(mpg ~ wt, cars, subset = rows, lambda = 0), lm(mpg ~ wt, cars, subset = rows))
  }
  expect_error(pnlr(mpg ~ ., holed, na.action = na.fail), "missing values")
  expect_error(pnlr(mpg ~ . + am, cars, subset = am == "manual"), "`am` has one level")
  expect_message(manual <- pnlr(mpg ~ ., cars, subset = am == "manual", seed = 1), "having one level: am")
  expect_equal(coef(manual), coef(pnlr(mpg ~ . - am, cars, subset = am == "manual", seed = 1)))
  fit <- suppressMessages(pnlr(holed[c("wt", "hp")], holed$mpg, subset = -1, na.action = na.exclude, lambda = 0))
  expect_equal(fitted(fit), fitted(lm(mpg ~ wt + hp, holed, subset = -1, na.action = na.exclude)), tolerance = 1e-6)
})

test_that("folds, cohorts and donors follow the rows that are kept", {
  folds <- rep(1:4, 8)
  expect_equal(pnlr(mpg ~ ., cars, foldid = folds, subset = -(1:3))$cv_results,
               pnlr(mpg ~ ., cars[-(1:3), ], foldid = folds[-(1:3)])$cv_results)
  holed <- samples[300:1, -1]
  holed$y[c(1, 245)] <- NA
  fit_table <- function(...) trans_pnlr(y ~ ., ..., domain = tissue, target = "target", seed = 1)
  expect_message(fit <- fit_table(holed, na.action = na.exclude), "By cohort: source_3 \\(1\\), target \\(1\\)")
  expect_identical(coef(fit), coef(fit_table(na.omit(holed))))
  expect_identical(unname(which(is.na(fitted(fit)))), 5L)
  expect_output(print(fit), "Left out 2 of 300")
  compare <- function(...) compare_methods(y ~ ., ..., domain = tissue, target = "target", methods = "pnlr", seed = 1)
  expect_identical(compare(samples[-1], subset = -(1:9))$summary, compare(samples[-(1:9), -1])$summary)
})

test_that("the recommended estimators are sent rows with missing features, unless na.action is given", {
  holed <- transform(cars, wt = replace(wt, 2, NA), mpg = replace(mpg, 3, NA))
  real_call <- call_python
  local_mocked_bindings(call_python = function(operation, arguments, ...) {
    if (operation == "fit") abort(nrow(arguments$data$X), " rows sent") else real_call(operation, arguments)
  })
  expect_error(suppressMessages(transfer_regression(mpg ~ ., holed)), "31 rows sent")
  expect_error(suppressMessages(transfer_regression(mpg ~ ., holed, na.action = na.omit)), "30 rows sent")
})

test_that("update, formula, terms and model.frame are glm's", {
  fit <- pnlr(mpg ~ ., cars, lambda = 0)
  reference <- glm(mpg ~ ., data = cars)
  expect_equal(formula(fit), formula(reference))
  expect_equal(labels(terms(fit)), labels(terms(reference)))
  expect_equal(model.frame(fit), model.frame(reference))
  expect_equal(model.matrix(fit), model.matrix(reference))
  expect_as_lm(update(fit, log(.) ~ . - hp + wt:am), update(reference, log(.) ~ . - hp + wt:am))
  fewer <- cars[-1, ]
  expect_as_lm(update(fit, data = fewer, subset = hp < 300), update(reference, data = fewer, subset = hp < 300))
  expect_length(update(fit, lambda = 100)$selected_features, 0)
  expect_equal(predict(load_model(save_model(small <- update(fit, ~ wt + vs), tempfile())), cars), fitted(small))
  expect_error(formula(fit_matrix()), "no formula")
})

test_that("a dot leaves out the columns that the command line does", {
  table <- data.frame(X = 1:32, mtcars[c("mpg", "wt")], repeat_sample = 0:1, batch = c("a", "b"), hp = mtcars$hp)
  expect_message(fit <- pnlr(mpg ~ ., table), "X, repeat_sample, batch")
  expect_identical(fit$features, c("wt", "hp"))
  expect_identical(suppressMessages(pnlr(mpg ~ . + batch, table))$features, c("wt", "batchb", "hp"))
  expect_error(pnlr(mpg ~ ., cbind(cars, wt = 1)), "two columns named `wt`")
})

test_that("a dot leaves out other outcomes of the response's kind, unless they are added", {
  rows <- data.frame(IC50_a = d$y, IC50_b = d$y + sin(seq_along(d$y)), d$x[, paste0("g", 4:9)])
  expect_message(fit <- pnlr(IC50_a ~ ., rows, seed = 1), "outcomes: IC50_b")
  expect_identical(fit$features, paste0("g", 4:9))
  expect_true("IC50_b" %in% pnlr(IC50_a ~ . + IC50_b, rows, seed = 1)$features)
})
