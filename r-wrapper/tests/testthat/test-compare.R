own <- d$domain == "target"
compare <- function(...) compare_methods(..., cv = 3, seed = 1, by_source = FALSE)

test_that("a comparison models the second level of a factor, and draws what the sources did", {
  y <- factor(ifelse(d$y > 0, "high", "low"), c("low", "high"))
  result <- compare(d$x, y, d$domain, "target")
  expect_identical(result$summary$method, c("target-only", "sources-only", "pooled", "transfer"))
  expect_identical(result$predictions$observed, as.character(y[own]))
  chance <- split(result$predictions$transfer, y[own])
  expect_equal(result$summary$auroc[4], mean(outer(chance$high, chance$low, ">")))
  expect_identical(glance(result)$verdict, result$summary$verdict[4])
  expect_identical(result_figure(result)$rows$value, result$summary$source_effect[3:4])
  three <- compare(d$x, cut(d$y, c(-Inf, -1, 1, Inf), c("c", "b", "a")), d$domain, "target", methods = "pooled")
  expect_identical(utils::tail(names(three$predictions), 3), paste0("pooled:", c("c", "b", "a")))
})

test_that("a comparison takes survival, weights, a free factor and a lender", {
  skip_if_not_installed("survival")
  rows <- data.frame(d$x, time = exp(-d$y), status = seq_along(d$y) %% 4 > 0)
  rows$stage <- rep_len(c("I", "II"), nrow(rows))
  rows$weight <- rep_len(1:3, nrow(rows))
  formula <- survival::Surv(time, status) ~ g4 + g5 + g6 + stage
  result <- compare(formula, rows[own, ], weights = weight, penalty_factor = c(stage = 0),
                    external = list(others = survival::coxph(formula, rows[!own, ])))
  expect_identical(result$sources$source, "others")
  expect_identical(compare(formula, rows[own, ], family = "survival", external = list(a = c(g4 = 1)))$family, "cox")
  theirs <- survival::concordance(survival::Surv(observed, event) ~ transfer, result$predictions, reverse = TRUE,
                                  weights = rows$weight[own])
  expect_equal(result$summary$concordance[3], theirs$concordance)
})

test_that("a formula's offset is the comparison's", {
  rows <- data.frame(d$x, y = d$y, shift = 10 * sin(seq_along(own)), tissue = d$domain)
  run <- function(formula) compare(formula, rows, domain = tissue, target = "target", methods = "pooled")$summary$mse[2]
  expect_equal(run(I(y + shift) ~ g4 + g5 + offset(shift)), run(y ~ g4 + g5))
})

test_that("predictions name the rows of the data as given", {
  rows <- data.frame(d$x[, 4:6], y = d$y)
  named <- function(...) {
    as.integer(compare(..., domain = d$domain, target = "target", methods = "pooled")$predictions$sample)
  }
  expect_identical(named(y ~ ., rows), which(own))
  expect_identical(named(d$x, d$y), which(own))
  expect_identical(named(unname(d$x), d$y, subset = -1), which(own)[-1])
  expect_identical(named(tibble::tibble(rows[1:3], arm = rep_len(c("a", "b"), 300)), d$y, subset = -1), which(own)[-1])
})

test_that("a fit or a panel given to a comparison gets the way forward", {
  expect_error(compare(pnlr(mpg ~ wt, mtcars)), "takes no fit")
  expect_error(compare(d$x[, 3:9], d$x[, 1:2], d$domain, "target"), "sweep_tasks()", fixed = TRUE)
})
