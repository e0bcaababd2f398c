library(testthat)
library(omicferry)

test_check("omicferry")
