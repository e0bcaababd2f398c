test_that("residuals and predictions of every type are glm's, given the same coefficients", {
  cars <- transform(mtcars, weight = rep(1:2, 16))
  for (case in list(list(carb ~ wt + qsec, poisson()), list(vs ~ wt + gear, binomial()), list(mpg ~ wt, gaussian()))) {
    fit <- transfer_regression(case[[1]], cars, family = case[[2]], weights = weight, offset = log(drat), seed = 1)
    cars$link <- drop(model.matrix(case[[1]], cars) %*% coef(fit)) + log(cars$drat)
    reference <- glm(update(case[[1]], ~ 0 + offset(link)), case[[2]], cars, weights = weight)
    for (type in c("response", "working", "pearson", "deviance")) {
      expect_equal(residuals(fit, type), residuals(reference, type))
    }
    for (type in c("response", "link")) {
      expect_equal(predict(fit, type = type), predict(reference, type = type))
      expect_equal(predict(fit, cars[1:3, ], type), predict(reference, cars[1:3, ], type))
    }
    expect_identical(predict(fit), predict(fit, type = "response"))
    augmented <- augment(fit, type.predict = "link", type.residuals = "deviance")
    expect_equal(c(augmented$.fitted, augmented$.resid), unname(c(cars$link, residuals(reference))))
  }
})

test_that("no method swallows an argument", {
  fit <- pnlr(mpg ~ ., mtcars, seed = 1)
  result <- discrepancy(d$x, d$y > 0, d$domain, "target", "source_1", n_permutations = 100, seed = 1)
  methods <- object_methods()
  for (k in which(!methods[, 1] %in% c("plot", "update"))) {
    object <- if (methods[k, 2] == "omicferry_result") result else fit
    expect_error(get(paste(methods[k, 1], methods[k, 2], sep = "."))(object, se.fit = TRUE), "not `se.fit`")
  }
  expect_error(coef(fit, s = 0.1), "not `s`")
  expect_error(coef(fit, 0.1), "unnamed")
  expect_error(update(fit, lamda = 1), "Unknown argument")
  expect_error(plot(result, col = "red"), "`col`")
  expect_error(summary(fit, level = 0.9), "come from transfer_regression")
  expect_error(vcov(fit), "come from transfer_regression")
  expect_error(tidy(fit, conf.level = 0.9), "needs `conf.int")
  expect_error(predict(fit, mtcars, newx = mtcars), "not both")
  expect_error(predict(fit, mtcars, "prob"), "Only classifiers")
  expect_error(augment(fit, mtcars, mtcars), "do not go with")
  expect_error(residuals(ptlr(mpg ~ wt, mtcars), "deviance"), "t errors")
})

test_that("no fit or analysis swallows an argument", {
  cohort <- list(x = d$x, y = d$y)
  expect_error(pnlr(d$x, d$y, cv = 3, nfolds = 4), "already given")
  expect_error(pnlr(mpg ~ 0 + wt, mtcars, fit_intercept = TRUE), "removes the intercept")
  expect_error(pnlr(mpg ~ wt, mtcars$hp, mtcars), "give no `y`")
  expect_error(pnlr(d$x, d$y, samples), "`data` has no use")
  expect_error(fit_matrix(source = list(cohort)), "`source` goes with")
  expect_error(trans_pnlr(cohort, list(cohort), domain = d$domain), "no use for `domain`")
  expect_error(compare_methods(y ~ 0 + g4, samples), "always fits an intercept")
  expect_error(discrepancy(y ~ g4 + offset(g5), samples), "takes no offset")
})

test_that("what a cohort's list holds is used or refused", {
  offset <- sin(1:300)
  weights <- rep(1:3, 100)
  cohorts <- lapply(split(1:300, d$domain), function(rows) {
    list(x = d$x[rows, ], y = d$y[rows], offset = offset[rows], weights = weights[rows])
  })
  fit <- trans_ptlr(cohorts$target, cohorts[1:3], seed = 1)
  expect_equal(coef(fit), coef(fit_matrix(offset = offset, weights = weights)))
  expect_error(predict(fit, d$x), "Give `offset`")
  expect_error(trans_ptlr(cohorts$target, cohorts[1:3], offset = offset), "not both")
  expect_error(trans_ptlr(cohorts$target[1:2], cohorts[1:3]), "but not target")
  expect_error(trans_ptlr(c(cohorts$target, ofset = 1), cohorts[1:3]), "It holds .*ofset")
})

test_that("printouts and errors use a factor's levels, and say which is modelled", {
  cars <- transform(mtcars, engine = factor(vs, 0:1, c("v-shaped", "straight")), gear = factor(gear))
  fit <- transfer_classifier(engine ~ mpg + wt, cars, seed = 1)
  expect_output(print(fit), 'class is "straight", against "v-shaped"')
  expect_gt(cor(predict(fit, cars, "prob"), cars$vs), 0.5)
  expect_identical(predict(fit, type = "class"), predict(fit, cars, "class"))
  expect_error(update(fit, subset = vs == 0 | mpg > 33), '18 of class "v-shaped" and 1 of class "straight"')
  expect_error(update(fit, subset = vs == 1), 'one class, "straight"')
  expect_error(pnlr(gear ~ wt, cars), "factor, with levels 3, 4, 5")
  audit_cars <- function(...) audit(engine ~ mpg + wt, cars, am, "1", "0", estimator = "linear", repeats = 1, ...)
  expect_output(print(audit_cars(experiments = "mixture0", seed = 1)), 'positive\\) class is "straight"')
  expect_error(audit_cars(cv = 10), 'positive\\) class is "straight"')
})
