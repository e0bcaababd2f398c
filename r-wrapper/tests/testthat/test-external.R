skip_if_not_installed("glmnet")
skip_if_not_installed("survival")
x <- withr::with_seed(1, matrix(rnorm(440 * 12), 440, dimnames = list(NULL, c("HLA-A", paste0("g", 2:12)))))
signal <- drop(x %*% rep(c(0.6, -0.6), 6))
y <- signal + withr::with_seed(2, rnorm(440))
own <- 1:40
borrow <- function(y, lent, features = x) {
  transfer_regression(features[own, ], y[own], external = list(biobank = lent), seed = 1)
}
lending <- function(y) data.frame(y = y[-own], x[-own, ], check.names = FALSE)

test_that("every form of the same coefficients lends alike, and helps", {
  model <- lm(y ~ ., transform(lending(y), twin = g2, check.names = FALSE))
  named <- na.omit(coef(model))
  fit <- borrow(y, model)
  expect_identical(fit$sources, "biobank")
  error <- function(fit) mean((predict(fit, x[-own, ]) - signal[-own])^2)
  expect_lt(error(fit), error(transfer_regression(x[own, ], y[own], seed = 1)) / 2)
  forms <- list(c(named), rev(named), summary(model)$coefficients,
                data.frame(gene = colnames(x), p = 0.1, beta = unname(named[-1])))
  for (lent in forms) expect_equal(coef(borrow(y, lent)), coef(fit))
  expect_equal(borrow(y, unname(named[-1]), unname(x))$coef, fit$coef, ignore_attr = TRUE)
})

test_that("fits of glmnet and of this package lend, by name or position", {
  tuned <- glmnet::cv.glmnet(x[-own, ], y[-own], foldid = rep(1:4, 100))
  expect_equal(coef(borrow(y, tuned)), coef(borrow(y, coef(tuned, s = "lambda.min"))))
  path <- glmnet::glmnet(unname(x[-own, ]), y[-own])
  expect_message(expect_identical(borrow(y, path, unname(x))$sources, "biobank"), "smallest lambda")
  ours <- transfer_regression(y ~ ., lending(y), seed = 1)
  fit <- borrow(y, load_model(save_model(ours, tempfile())))
  expect_equal(coef(fit), coef(borrow(y, ours)))
  expect_identical(load_model(save_model(fit, tempfile()))$sources, "biobank")
})

test_that("a lender's classes are matched by label, in whatever order", {
  two <- factor(ifelse(y > 0, "case", "control"), c("control", "case"))
  expected <- coef(borrow(two, coef(glm(y ~ ., binomial, lending(two)))))
  expect_equal(coef(fit <- borrow(two, glm(y ~ ., binomial, lending(relevel(two, "case"))))), expected)
  expect_identical(fit$sources, "biobank")
  three <- cut(y, c(-Inf, -1, 1, Inf), c("low", "middle", "high"))
  lenders <- list(transfer_classifier(y ~ ., lending(as.character(three)), seed = 1),
                  glmnet::glmnet(x[-own, ], as.character(three[-own]), "multinomial", lambda = 0.01))
  for (lent in c(lenders, list(tidy(lenders[[1]])))) {
    expect_identical((fit <- borrow(three, lent))$sources, "biobank")
    expect_gt(cor(fit$coef[, "high"], rep(c(1, -1), 6)), 0.9)
  }
  codes <- as.double(three)
  lent <- glmnet::glmnet(x[-own, ], codes[-own], "multinomial", lambda = 0.01)
  expect_identical(transfer_classifier(x[own, ], codes[own], external = list(a = lent), seed = 1)$sources, "a")
})

test_that("coxph lends to survival", {
  follow_up <- survival::Surv(exp(-y), rep(c(1, 1, 1, 0), 110))
  fit <- borrow(follow_up, model <- survival::coxph(y ~ ., lending(follow_up)))
  expect_identical(fit$sources, "biobank")
  expect_equal(coef(borrow(follow_up, data.frame(gene = colnames(x), HR = unname(exp(coef(model)))))), coef(fit))
})

test_that("what cannot lend is refused by name", {
  expect_error(transfer_regression(x, y, external = lm(y ~ x)), "its own name")
  expect_error(transfer_regression(x, y, external = list(c(g2 = 1))), "its own name")
  expect_error(borrow(y, "model.npz"), "load_model")
  expect_error(borrow(y, prcomp(x)), "'biobank' is a prcomp")
  expect_error(borrow(y, c(other = 1)), "shares no feature")
  expect_error(borrow(y, c(g2 = NA, g3 = 1)), "missing")
})

test_that("a lender whose factor has another reference level is refused", {
  cars <- transform(mtcars, cyl = factor(cyl))
  borrow_from <- function(lent) transfer_regression(mpg ~ cyl + wt, cars, external = list(other = lent), seed = 1)
  expect_s3_class(borrow_from(lm(mpg ~ cyl + wt, cars)), "omicferry_fit")
  releveled <- transform(cars, cyl = relevel(cyl, "8"))
  expect_error(borrow_from(lm(mpg ~ cyl + wt, releveled)), "`cyl` against the level \"8\"")
  expect_error(borrow_from(transfer_regression(mpg ~ cyl + wt, releveled, seed = 1)), "same reference")
})
