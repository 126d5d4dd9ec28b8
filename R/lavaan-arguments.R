# Users' arguments for lavaan, and the options that lavaan makes of them.

# The arguments of lavaan::sem() that hold the sample or name its columns. lavaan 0.7 spells them
# with underscores, and still takes these.
sample_arguments <- c(
  "data", "ordered", "sampling.weights", "sample.cov", "sample.mean", "sample.th", "sample.nobs",
  "group", "cluster", "WLS.V", "NACOV"
)

# What lavaan has answered in this session. Asking again would take longer than a small fit.
lavaan_answers <- new.env(parent = emptyenv())

# lavaan's own spelling of each name, whatever its case, dots and underscores. NA if it has none.
lavaan_spelling <- function(names) {
  key <- function(names) gsub("[._]", "", tolower(names))
  spellings <- rlang::env_cache(lavaan_answers, "spellings", {
    known <- c(
      sample_arguments, "ov.order", "verbose", "warn", "debug", names(lavaan::lavOptions()),
      names(formals(lavaan::sem))
    )
    stats::setNames(known, key(known))
  })
  unname(spellings[key(names)])
}

# `arguments` under the names that every lavaan takes. Read the result with `[[`, because `$` would
# take `sample.cov.rescale` for `sample.cov`.
lavaan_arguments <- function(arguments) {
  if (!all(rlang::have_name(arguments))) {
    abort_resem("argument", "Arguments for lavaan must be named.")
  }
  spelled <- lavaan_spelling(names(arguments))
  if (anyNA(spelled)) {
    abort_resem("argument", c(
      "Unknown argument{?s}: {.arg {names(arguments)[is.na(spelled)]}}.",
      i = "Give arguments by their full names. {.fn lavaan::lavOptions} lists lavaan's."
    ))
  }
  if (anyDuplicated(spelled)) {
    abort_resem("argument", "{.arg {spelled[anyDuplicated(spelled)]}} is given more than once.")
  }
  stats::setNames(arguments, spelled)
}

# `arguments`, followed by the `defaults` that they do not replace.
with_defaults <- function(arguments, defaults) {
  c(arguments, defaults[!names(defaults) %in% names(arguments)])
}

# The columns that `arguments` name, with their roles in a recipe.
design_roles <- function(arguments) {
  roles <- c(group = "group", cluster = "cluster", sampling.weights = "weight")
  columns <- Filter(Negate(is.null), arguments[intersect(names(roles), names(arguments))])
  for (name in names(columns)[!vapply(columns, rlang::is_string, TRUE)]) {
    abort_argument(name, "the name of a column", columns[[name]])
  }
  stats::setNames(roles[names(columns)], as.character(columns))
}

# All of lavaan's options, as sem() or growth() settles them from `arguments`. One option bears on
# another in many ways, which differ between versions, so lavaan itself is asked. It is shown a
# stand-in for the model and the sample, so that this takes the same short time for any of them.
# `se` and `test` are those of a model that is not fitted.
lavaan_options <- function(arguments, growth = FALSE) {
  # These only make sense for the real model.
  particular <- c(sample_arguments, "model", "constraints", "group.label", "aux", "start")
  options <- arguments[!names(arguments) %in% particular]
  given <- intersect(sample_arguments, names(Filter(Negate(is.null), arguments)))
  question <- rlang::hash(list(options, growth, given))
  if (!is.null(lavaan_answers[[question]])) {
    return(lavaan_answers[[question]])
  }
  # These are set here because sem() of lavaan 0.6-14 would silently overrule the user's.
  automatic <- c(
    "auto.fix.first", "auto.fix.single", "auto.var", "auto.cov.lv.x", "auto.cov.y", "auto.th",
    "auto.delta", "auto.efa"
  )
  defaults <- c(
    rlang::rep_named(automatic, list(TRUE)), int.ov.free = !growth, int.lv.free = growth
  )
  warned <- FALSE
  object <- withCallingHandlers(
    call_lavaan(
      "lavaan", with_defaults(stand_in_model(given, growth), with_defaults(options, defaults)),
      class = "argument",
      problem = paste("lavaan does not accept", listing(names(options), Inf), "as given.")
    ),
    # What lavaan says of the stand-in's parameters is muffled, and any other warning must recur.
    warning = function(cause) {
      if (grepl("automatically\\s+added", conditionMessage(cause))) rlang::cnd_muffle(cause)
      warned <<- TRUE
    }
  )
  answer <- inspect_lavaan(object, "options")
  if (!warned) {
    lavaan_answers[[question]] <- answer
  }
  answer
}

# The arguments for an unfitted regression on made-up numbers, in the form that is `given`.
stand_in_model <- function(given, growth) {
  rows <- new_frame(list(y = sin(1:12), x = cos(1:12), group = rep("all", 12)))
  # Rows can stand for moments that come with their own covariance or weights.
  arguments <- if (identical(intersect(c("sample.cov", "NACOV", "WLS.V"), given), "sample.cov")) {
    list(sample.cov = stats::cov(rows[1:2]), sample.nobs = nrow(rows))
  } else {
    list(data = rows)
  }
  arguments$sample.mean <- if ("sample.mean" %in% given) colMeans(rows[1:2])
  arguments$group <- if ("group" %in% given) "group"
  arguments[intersect(c("model.type", "cmd"), names(lavaan::lavOptions()))] <-
    if (growth) "growth" else "sem"
  c(arguments, model = "y ~ x", ordered = FALSE, do.fit = FALSE, h1 = FALSE, baseline = FALSE)
}
