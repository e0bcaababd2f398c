patients <- withr::with_seed(1, {
  group <- rep(c("EA", "AA", "EAA"), c(300, 100, 100))
  cancer <- ifelse(stats::runif(500) < ifelse(group == "EA", 0.3, 0.8), "BRCA", "GBM")
  marker <- stats::rnorm(500)
  died <- stats::rexp(500, exp(-2 * marker * (group != "AA")) / 1500)
  left <- stats::rexp(500, 1 / 3000)
  data.frame(group, cancer, marker, other = stats::rnorm(500), time = pmin(died, left), event = died < left)
})

test_that("an audit takes follow-up and several targets, and finds the strata in its data", {
  skip_if_not_installed("survival")
  run <- function(...) {
    audit(survival::Surv(time, event) ~ marker + other, patients, group, c("AA", "EAA"), "EA", estimator = "linear",
          experiments = c("mixture1", "mixture2"), repeats = 1, seed = 1, ...)
  }
  result <- run()
  expect_identical(result$verdict, c(AA = "worse", EAA = "unclear"))
  expect_identical(glance(result)$target, c("AA", "EAA"))
  expect_output(print(result), "within each cancer")
  expect_equal(run(strata = cancer)$measures, result$measures)
  expect_false(any(grepl("within each", run(strata = "none", subset = time > 5)$findings)))
  expect_equal(nrow(summarise_audits(list(result))$aurocs), 2)
  expect_equal(nrow(ggplot2::autoplot(result)$data), 4)
  expect_match(readLines(write_report(result, tempfile()), warn = FALSE), "serves AA worse", all = FALSE)
})

test_that("a Surv's times are in the unit that their column's name says", {
  skip_if_not_installed("survival")
  rows <- transform(patients, OS_MONTHS = time * 12 / 365)
  rows$os_years <- survival::Surv(rows$time / 365, rows$event)
  run <- function(...) {
    audit(..., domain = rows$group, target = "AA", reference = "EA", estimator = "linear", experiments = "mixture2",
          repeats = 1, strata = "none", seed = 1)
  }
  in_days <- run(survival::Surv(time, event) ~ marker, rows)$counts
  in_months <- run(survival::Surv(OS_MONTHS, event) ~ marker, rows)
  expect_identical(in_months$counts, in_days)
  expect_output(print(in_months), "OS_MONTHS read as months")
  expect_identical(run(rows["marker"], survival::Surv(event = rows$event, rows[["OS_MONTHS"]]))$counts, in_days)
  expect_identical(run(os_years ~ marker, rows)$counts, in_days)
  expect_identical(run(survival::Surv(OS_MONTHS * 365 / 12, event) ~ marker, rows)$counts, in_days)
  scored <- audit_scores(marker, survival::Surv(OS_MONTHS, event), group, "AA", "EA", data = rows, strata = "none")
  expect_identical(scored$counts, in_days)
})

test_that("figures name the experiments in plain words", {
  result <- audit(event ~ marker, patients, group, "AA", "EA", estimator = "linear", repeats = 2, seed = 1,
                  experiments = c("mixture1", "mixture2"))
  labels <- c("Shared model, on EA", "Shared model, on AA")
  expect_identical(as.character(result_figure(result)$rows$label), labels)
  expect_identical(result_figure(result)$cloud$label, rep(labels, each = 2))
  across <- result_figure(summarise_audits(data.frame(mixture0 = 0.8, mixture1 = 0.8, mixture2 = c(0.6, 0.7))))
  expect_true("Shared model, on the target" %in% across$rows$label)
  expect_setequal(across$cloud$label, as.character(across$rows$label))
})

test_that("weighted measures of scores are those of the survival package", {
  skip_if_not_installed("survival")
  result <- audit_scores(plogis(marker), survival::Surv(time, event), group, "EAA", "EA", data = patients,
                         strata = "none", seed = 1)
  ours <- stats::setNames(result$measures$target_estimate, result$measures$measure)
  own <- patients[patients$group == "EAA", ]
  weight <- survival::rttright(survival::Surv(time, event) ~ 1, own, times = 1095)
  alive <- as.numeric(own$time >= 1095)
  curve <- survival::survfit(survival::Surv(time, event) ~ 1, own)
  expect_equal(ours[["positive_share"]], summary(curve, times = 1095)$surv)
  expect_equal(ours[["brier"]], stats::weighted.mean((plogis(own$marker) - alive)^2, weight))
  expect_equal(ours[["auroc"]], survival::concordance(alive ~ own$marker, weights = weight)$concordance)
  expect_identical(tidy(result), result$measures)
  expect_identical(glance(result)$verdict, "unclear")
  withr::local_pdf(NULL)
  expect_identical(plot(result), result)
})
