test_that("counts and lists read as English", {
  expect_identical(vapply(c(0, 1, 12345), counted, "", "row"), c("0 rows", "1 row", "12,345 rows"))
  expect_identical(listing("a"), "`a`")
  expect_identical(listing(c("a", "{b}")), "`a` and `{b}`")
  expect_identical(listing(c(0.5, 1e5, 999999999), quote = FALSE), "0.5, 100000 and 999999999")
  expect_identical(listing(letters, 3), "`a`, `b` and 24 more")
})

test_that("shortened text is valid, on one line and no wider than asked", {
  skip_if_not(l10n_info()[["UTF-8"]])
  text <- c("12345678", "123456789", strrep("\u4e0d", 5), "a\r\nb", "\033[31mred", "\xff", NA)
  expect_identical(
    shorten(text, 8),
    c("12345678", "12345...", "\u4e0d\u4e0d...", "a b", " [31mred", "<ff>", NA)
  )
})
