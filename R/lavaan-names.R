# Names that every version of lavaan's parser takes, as a vector named by the originals. A name that
# is safe and not in `reserved` stays as it is, and no alias takes the place of such a name.
lavaan_aliases <- function(names, reserved = character()) {
  plain <- grepl("^[A-Za-z][A-Za-z0-9._]*$", names, perl = TRUE, useBytes = TRUE)
  plain[plain] <- make.names(names[plain]) == names[plain]
  safe <- plain & !names %in% reserved & !duplicated(names)
  stems <- gsub("[^A-Za-z0-9._]+", "_", names[!safe], perl = TRUE, useBytes = TRUE)
  stems <- make.names(sub("^(?![A-Za-z])", "v", stems, perl = TRUE))
  taken <- unique(c(reserved, names[safe]))
  aliases <- names
  aliases[!safe] <- make.unique(c(taken, stems), sep = "_")[length(taken) + seq_along(stems)]
  stats::setNames(aliases, names)
}

to_lavaan_names <- function(names, aliases) {
  swap_names(names, names(aliases), aliases)
}

# One of lavaan's variables may be a product, as in `f1:age`.
to_user_names <- function(names, aliases) {
  products <- grep(":", names, fixed = TRUE)
  restore <- function(parts) paste(swap_names(parts, aliases, names(aliases)), collapse = ":")
  restored <- vapply(strsplit(names[products], ":", fixed = TRUE), restore, "")
  replace(swap_names(names, aliases, names(aliases)), products, restored)
}

# Terms such as "f =~ `my item`" or "my item ~ 1", as `group.partial` takes them.
to_lavaan_terms <- function(terms, aliases) {
  terms <- as.character(terms)
  operators <- regexpr("=~|~~|~|\\|", terms)
  sides <- lapply(regmatches(terms, operators, invert = TRUE), function(names) {
    to_lavaan_names(trimws(names, whitespace = "[[:space:]`]"), aliases)
  })
  regmatches(terms, operators, invert = TRUE) <- sides
  gsub("[[:space:]]", "", terms)
}

swap_names <- function(names, old, new) {
  found <- match(names, old, nomatch = 0)
  replace(names, found > 0, as.character(new)[found])
}

# `x` with the attribute that tells the user which names were changed for lavaan.
mark_aliases <- function(x, aliases) {
  changed <- aliases != names(aliases)
  attr(x, "aliases") <- if (any(changed)) aliases[changed]
  x
}
