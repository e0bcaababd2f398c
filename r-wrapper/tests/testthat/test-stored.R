source(test_path("stored", "observe.R"), local = TRUE)
stored <- readRDS(test_path("stored", "format-1.rds"))

for (name in names(stored)) {
  test_that(paste("format 1 prints, summarises, plots and predicts as it did:", name), {
    case <- stored[[name]]
    seen <- observe(case$object, case$newdata)
    if (case$object$kind %in% recommended_kinds) { # their summaries have gained a column and a heading
      case$seen$summary$q_value <- p.adjust(case$seen$summary$p_value, "BH")
      class(case$seen$summary) <- c("omicferry_estimates", class(case$seen$summary))
    }
    if (case$object$kind == "Audit") { # its figure has plain names for the experiments
      plain <- call_python("plain_names", list(names = levels(case$seen$figure$label), target = "AA", reference = "EA"))
      levels(case$seen$figure$label) <- plain
    }
    expect_equal(seen, case$seen, tolerance = 1e-9)
    withr::local_pdf(NULL)
    expect_identical(plot(case$object), case$object)
    expect_match(readLines(write_report(case$object, tempfile()), warn = FALSE), "<img", all = FALSE)
  })
}

test_that("a fit in format 1 can be saved as a model", {
  case <- stored$matrix
  expect_equal(predict(load_model(save_model(case$object, tempfile())), case$newdata), case$seen$response)
})

test_that("what format 1 did not record is refused, not guessed", {
  expect_error(update(stored$dot$object), "did not record its call")
  expect_error(residuals(stored$counts$object, "deviance"), "did not record its prior_weights")
  expect_equal(augment(stored$dot$object, mtcars)$.resid, unname(stored$dot$seen$residuals))
})

test_that("objects hold the schema's fields, whatever else Python sends", {
  fit <- fit_matrix()
  expect_named(fit, c(model_fields, training_fields))
  expect_named(load_model(save_model(fit, tempfile())), names(fit))
  expect_true(all(names(fit) %in% names(migrated(stored$matrix$object))))
  expect_named(as_result(c(unclass(stored$audit$object), novel = 1)), c("kind", result_schemas$Audit$fields))
})

test_that("every method refuses an object from a later release", {
  methods <- object_methods()
  for (k in seq_len(nrow(methods))) {
    later <- structure(stored[[if (methods[k, 2] == "omicferry_result") "audit" else "counts"]]$object, format = 99L)
    expect_error(get(paste(methods[k, 1], methods[k, 2], sep = "."))(later), "format 99", info = methods[k, 1])
  }
})
