# Real questionnaires with their published keys, from the packages psych, psychTools, qgraph,
# psychotools and multilevel. Their help pages credit the people who collected them.

# The keyed items of the rows that answered most of them, and the key as a matrix of 0 and 1.
keyed <- function(answers, keys) {
  key <- sapply(keys, function(items) colnames(answers) %in% sub("^-", "", items)) + 0
  y <- as.matrix(answers[, rowSums(key) > 0])
  list(y = y[rowMeans(is.na(y)) < 0.2, ], key = key[rowSums(key) > 0, , drop = FALSE])
}

keyed_by_stem <- function(answers, ending) {
  keyed(answers, split(colnames(answers), sub(ending, "", colnames(answers))))
}

# The default method's priors and the rule for major factors were chosen with the first two groups
# in view, and with the DOSPERT and UPPS data of the package EFAtools.
questionnaires <- function() {
  found <- new.env()
  utils::data("big5", "big5groups", package = "qgraph", envir = found)
  utils::data("YouthGratitude", package = "psychotools", envir = found)
  utils::data("lq2002", package = "multilevel", envir = found)
  tests <- psychTools::holzinger.swineford[8:26]
  moods <- psychTools::msqR[psychTools::msqR$time == 1, ]
  list(
    `six, tuned on` = list(
      bfi = keyed(psych::bfi, psych::bfi.keys),
      spi5 = keyed(psychTools::spi, psychTools::spi.keys[1:5]),
      spi27 = keyed(psychTools::spi, psychTools::spi.keys[6:32]),
      neo = keyed(found$big5, lapply(found$big5groups, function(j) colnames(found$big5)[j])),
      epi = keyed(psychTools::epi, psychTools::epi.keys[1:3]),
      ability = keyed_by_stem(psychTools::ability, "[.].*")
    ),
    `three more, tuned on` = list(
      adjectives = keyed(psychTools::big5.100.adjectives, psychTools::big5.adjectives.keys),
      athenstaedt = keyed(psychTools::Athenstaedt, psychTools::Athenstaedt.keys[1:2]),
      holzinger = keyed(tests, split(names(tests), rep(1:4, c(4, 5, 4, 6))))
    ),
    `four, not tuned on` = list(
      geras = keyed(psychTools::GERAS.items, psychTools::GERAS.keys[1:6]),
      panas = keyed(moods, psychTools::msq.keys[c("PA", "NAf")]),
      gratitude = keyed_by_stem(found$YouthGratitude[13:28], "_.*"),
      army = keyed_by_stem(found$lq2002[3:21], "[0-9]+")
    )
  )
}
