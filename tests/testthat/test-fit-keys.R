test_that("keys name, order and sign the factors, and fix no loading", {
  x <- ability_tests()
  keys <- list(slow = c("-x7", "-x8"), verbal = "x5", visual = "x3")
  for (arguments in every_method()) {
    plain <- fit_with(x, 3, arguments, seed = 1)
    fit <- fit_with(x, keys, arguments, seed = 1)
    expect_identical(colnames(fit$scores), c("slow", "verbal", "visual"))
    keyed <- fit$loadings[c("x8", "x5", "x3"), ]
    expect_equal(sign(diag(keyed)), c(-1, 1, 1))
    match <- resem_recovery(plain, fit)
    expect_equal(match$loadings, fit$loadings, tolerance = 0.02)
    turned <- plain$common$phi[match$order, match$order] * tcrossprod(match$signs)
    expect_equal(turned, fit$common$phi, tolerance = 0.1, ignore_attr = TRUE)
  }
})

test_that("a name stays with its items in any sample", {
  bfi <- package_data("bfi", "psych")[1:25]
  keys <- list(calm = c("-N1", "-N2"), outgoing = "E4", tidy = "C2", warm = "A3", open = "O3")
  fit <- resem_fit(bfi, keys)
  refits <- list(
    fit, suppressMessages(update(fit, missing = "listwise")), update(fit, data = bfi[1:500, ]),
    resem_flip(update(resem_flip(fit, tidy), data = bfi[501:1000, ]), tidy)
  )
  for (refit in refits) {
    keyed <- diag(coef(refit)[c("N1", "E4", "C2", "A3", "O3"), names(keys)])
    expect_gt(min(keyed * c(-1, 1, 1, 1, 1)), 0.4)
  }
  draws <- resem_bootstrap(fit, times = 10, seed = 1)$draws
  expect_equal(mean(draws[, "calm=~N1"]), fit$loadings["N1", "calm"], tolerance = 0.03)
  expect_identical(colnames(update(resem_rename(fit, stable = calm))$loadings)[1], "stable")
})

test_that("keys that the data contradict are told", {
  keys <- list(words = "x4", sentences = "x5", speed = "x7")
  expect_message(resem_fit(ability_tests(), keys), class = "resem_message_keys")
})

test_that("plain names say which items each got", {
  note <- expect_message(resem_fit(ability_tests(), letters[1:3]), class = "resem_message_names")
  expect_match(conditionMessage(note), "a (x5, x4, x6); b (x1, x3, x2)", fixed = TRUE)
  expect_silent(resem_fit(ability_tests(), ability_keys))
  expect_silent(resem_fit(ability_tests(), 3))
})

test_that("a list as the pattern frees its items alone, with their signs", {
  x <- ability_tests()
  keys <- list(slow = c("-x7", "-x8", "-x9"), verbal = c("x4", "x5", "x6"))
  fit <- resem_fit(x, pattern = keys)
  expect_equal(unname(sign(fit$loadings)), cbind(-(1:9 > 6), 1:9 %in% 4:6))
  expect_equal(coef(update(fit)), coef(fit), tolerance = 1e-4)
  swapped <- resem_fit(x, c("verbal", "slow"), pattern = keys)
  expect_equal(coef(swapped), coef(fit)[, 2:1], tolerance = 1e-4)
  expect_refusal(resem_fit(x, 3, pattern = keys), "argument", "3 columns")
})

test_that("keys are checked, and an item's own minus sign is no reversal", {
  x <- ability_tests()
  expect_refusal(resem_fit(x, list(a = c("x1", "-{y}"))), "argument", "`{y}`", "no such item")
  expect_refusal(resem_fit(x, list(a = c("x1", "-x1"))), "argument", "both signs")
  bad <- list(list(), list("x1"), list(a = 1), list(a = NA_character_), list(a = character()))
  for (keys in bad) {
    expect_refusal(resem_fit(x, keys), "argument", "named list")
  }
  expect_refusal(resem_fit(x, list(a = "x1", a = "x4")), "argument", "must differ")
  names(x)[4] <- "-x4"
  expect_gt(resem_fit(x, list(a = "-x4", b = "x7"))$loadings["-x4", "a"], 0)
  expect_lt(resem_fit(x, list(a = "--x4", b = "x7"))$loadings["-x4", "a"], 0)
})
