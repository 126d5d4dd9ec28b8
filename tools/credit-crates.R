# Credits the Rust crates in a copy of the package, in DESCRIPTION and inst/COPYRIGHTS. Every name
# and notice comes from the crates themselves. tools/release runs it.
#
#   Rscript tools/credit-crates.R FOLDER

folder <- commandArgs(TRUE)
metadata <- system2(
  "cargo", "metadata --locked --format-version 1 --manifest-path src/rust/Cargo.toml",
  stdout = TRUE
)
crates <- jsonlite::fromJSON(metadata)$packages
crates <- crates[!is.na(crates$source), ]
titles <- paste(crates$name, crates$version)
files_named <- function(pattern) {
  lapply(dirname(crates$manifest_path), list.files, pattern, full.names = TRUE, ignore.case = TRUE)
}
licences <- files_named("^(un)?licen[cs]e")
# Such as faer's COPYING.EIGEN.MPL2: the terms of code that a crate has ported from others.
ported <- files_named("^COPYING[.]")

# A crate that lists no authors may still name who holds its copyright.
holders <- function(files) {
  notice <- "^\\s*Copyright ([(]c[)]|[0-9]{4})[-0-9, ]*"
  lines <- grep(notice, unlist(lapply(files, readLines, warn = FALSE)), value = TRUE)
  sub("[.]$", "", sub(notice, "", lines))
}
authors <- Map(function(listed, files) {
  names <- if (length(listed) > 0) trimws(sub("<.*", "", listed)) else holders(files)
  unique(names[nzchar(names)])
}, crates$authors, licences)

unfiled <- lengths(licences) == 0
if (any(crates$license[unfiled] != "MIT")) {
  stop("Supply the terms of ", toString(titles[unfiled & crates$license != "MIT"]), ".")
}
mit <- readLines("LICENSE.md")
mit <- mit[grep("^Permission is hereby granted", mit):length(mit)]

file_names <- function(files) vapply(files, function(paths) toString(basename(paths)), "")
credits <- paste0(
  titles, "\n  Authors: ", ifelse(lengths(authors) > 0, vapply(authors, toString, ""), "not named"),
  "\n  Licence: ", crates$license,
  ifelse(unfiled, " (no file in the crate; see below)", paste0(" (", file_names(licences), ")")),
  ifelse(lengths(ported) > 0, paste("\n  Parts under other licences:", file_names(ported)), ""),
  "\n  Source: ", ifelse(is.na(crates$repository), "crates.io", crates$repository), "\n"
)
heading <- function(...) c("", strrep("=", 79), paste0(...), strrep("=", 79), "")
reproduce <- function(path) {
  c(heading(basename(dirname(path)), ": ", basename(path)), readLines(path, warn = FALSE))
}
writeLines(
  c(
    "resem's source package includes these Rust crates, unchanged, in src/rust/vendor.tar.xz.",
    "The files that are named here are in that archive, with the crates' copyright notices.",
    "The terms that a crate has no file for, and those of its parts under other licences, follow",
    "the list.", "", credits,
    heading("The MIT licence, for the crates that declare it and have no file of it"), mit,
    unlist(lapply(unlist(ported), reproduce))
  ),
  file.path(folder, "inst", "COPYRIGHTS")
)

path <- file.path(folder, "DESCRIPTION")
fields <- colnames(read.dcf(path))
description <- read.dcf(path, keep.white = fields)[1, ]
people <- sprintf(
  'person(%s, role = c("ctb", "cph"), comment = "Rust crates")',
  encodeString(sort(unique(unlist(authors))), quote = '"')
)
description[["Authors@R"]] <- sprintf(
  "c(%s)", paste(c(description[["Authors@R"]], people), collapse = ",\n    ")
)
description[["Copyright"]] <- paste(
  "The resem authors. inst/COPYRIGHTS credits the Rust crates, and the parts of them",
  "that are under other licences."
)
write.dcf(t(description), path, keep.white = fields)
