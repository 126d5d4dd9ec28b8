# From a spec and the user's choices to the model that Rust reads.
#
# Rust's parameters are the table's numbers, then the differences between groups, then the slacks
# of the inequalities.

# Adds to `spec` the numbered table, its `free` rows, the `penalized` parameters, the `definitions`
# and the `model`.
build_ml_model <- function(spec, penalize, differences, weights, target, proper) {
  pairs <- difference_pairs(spec, differences)
  spec$table <- number_table(spec$table, pairs$released)
  free <- spec$free <- free_parameters(spec)
  if (nrow(free) == 0) {
    abort_resem("syntax", "The model has no free parameter.")
  }
  count <- max(free$number)
  spec$penalized <- penalized_parameters(free, select_parameters(penalize, free, "penalize"), pairs)
  spec$penalized$weight <- by_penalized(weights, spec, 1, "weights")
  spec$penalized$target <- by_penalized(target, spec, 0, "target")
  if (any(spec$penalized$weight < 0)) {
    abort_argument("weights", "zero or more", min(spec$penalized$weight))
  }
  spec$penalized <- without_weightless(spec$penalized, count)
  spec$definitions <- read_definitions(spec$table)
  spec$model <- c(
    list(
      observed = length(spec$observed), latent = length(spec$latent), groups = spec$groups,
      covariates = length(spec$covariates), means = spec$means, proper = proper,
      exogenous = match(free_predictors(spec), spec$observed), cells = model_cells(spec)
    ),
    constrained_parameters(spec, count, proper)
  )
  spec
}

# The free rows whose `difference` from the same row of the first group is penalized, and that
# `reference` row. A parameter that was held equal to its reference is `released`.
difference_pairs <- function(spec, differences) {
  if (length(differences) == 0) {
    return(list(released = integer()))
  }
  if (spec$groups == 1) {
    abort_resem("argument", "{.arg differences} needs a model with several groups.")
  }
  rows <- which(spec$table$free > 0)
  spec$table <- number_table(spec$table)
  free <- free_parameters(spec)
  chosen <- select_parameters(differences, free, "differences")
  chosen <- chosen[free$group[chosen] > 1]
  key <- paste(free$lhs, free$op, free$rhs)
  reference <- match(key[chosen], key[free$group == 1])
  chosen <- chosen[!is.na(reference)]
  reference <- which(free$group == 1)[reference[!is.na(reference)]]
  if (length(chosen) == 0) {
    abort_resem("parameter", "{.arg differences} names nothing that is free in two groups.")
  }
  tied <- free$number[chosen] == free$number[reference]
  list(difference = chosen, reference = reference, released = rows[chosen[tied]])
}

# A row per penalized parameter: Rust's `index` for it, its `row` in `free`, and for a difference
# its `reference` row.
penalized_parameters <- function(free, rows, pairs) {
  rows <- rows[!duplicated(free$number[rows])]
  name <- function(rows) paste0(free$lhs[rows], free$op[rows], free$rhs[rows])
  differing <- pairs$difference
  new_frame(list(
    term = c(free$term[rows], sprintf("%s.g%d-g1", name(differing), free$group[differing])),
    index = c(free$number[rows], max(free$number) + seq_along(differing)),
    row = c(rows, differing),
    reference = c(rep(NA_integer_, length(rows)), pairs$reference)
  ))
}

# A weight of zero takes a parameter out of the penalty.
without_weightless <- function(penalized, count) {
  penalized <- lapply(penalized, `[`, penalized$weight > 0)
  differing <- !is.na(penalized$reference)
  penalized$index[differing] <- count + seq_len(sum(differing))
  new_frame(penalized)
}

# A value for each penalized parameter, from one for all, one for each, or some by name.
by_penalized <- function(values, spec, default, name) {
  count <- nrow(spec$penalized)
  values <- values %||% default
  named <- !is.null(names(values))
  if (!is.numeric(values) || !all(is.finite(values), named | length(values) %in% c(1, count))) {
    abort_argument(name, paste("numbers with names, or", count, "of them in order"), values)
  }
  if (!named) {
    return(rep_len(as.double(values), count))
  }
  result <- rep(default, count)
  numbers <- spec$free$number
  for (i in seq_along(values)) {
    matched <- spec$penalized$term == names(values)[i]
    if (!any(matched)) {
      rows <- select_parameters(names(values)[i], spec$free, name)
      matched <- numbers[spec$penalized$row] %in% numbers[rows]
    }
    if (!any(matched)) {
      abort_resem("parameter", "{.arg {name}} names {listing(names(values)[i])}, which is not
                                penalized.")
    }
    result[matched] <- values[[i]]
  }
  result
}

model_cells <- function(spec) {
  table <- spec$table
  table <- lapply(table, `[`, is_acting(table))
  variables <- c(spec$observed, spec$latent)
  # A latent variable without indicators is measured by what it predicts.
  unmeasured <- setdiff(spec$latent, table$lhs[table$op == "=~"])
  loading <- table$op == "=~"
  to <- ifelse(loading, table$rhs, table$lhs)
  from <- ifelse(loading, table$lhs, table$rhs)
  regressor <- match(from, c(spec$covariates, ""))
  kind <- match(table$op, c("=~", "~", "~~"))
  kind[table$op == "~" & from %in% unmeasured] <- 1L
  kind[!is.na(regressor)] <- 4L
  if (any(to %in% spec$covariates) || any(table$op == "~~" & !is.na(regressor))) {
    refuse_model(
      "covariances with fixed covariates, in the syntax or from {.arg auto.cov.x}",
      "Pass {.code fixed.x = FALSE}."
    )
  }
  list(
    kind = kind, group = table$group, row = match(to, variables),
    column = ifelse(is.na(regressor), match(from, variables), regressor),
    parameter = table$number, fixed = table$ustart
  )
}

# Rust's `parameters` and `equalities`. A constraint on one parameter becomes its bounds.
constrained_parameters <- function(spec, count, proper) {
  penalized <- spec$penalized
  differing <- which(!is.na(penalized$reference))
  constraints <- read_constraints(spec$table, spec$definitions, count)
  single <- vapply(constraints, function(form) length(form$parameters) == 1, TRUE)
  equality <- vapply(constraints, `[[`, TRUE, "equality")
  slack <- which(!single & !equality)
  slacks <- count + length(differing) + seq_along(slack)
  size <- count + length(differing) + length(slack)

  parameters <- table_bounds(spec$table, size, proper)
  parameters$lower[slacks] <- 0
  for (form in constraints[single]) {
    j <- form$parameters
    limit <- form$constant / form$coefficients
    from_below <- form$coefficients > 0
    if (form$equality || from_below) parameters$lower[j] <- max(parameters$lower[j], limit)
    if (form$equality || !from_below) parameters$upper[j] <- min(parameters$upper[j], limit)
  }
  empty <- spec$free$term[match(which(parameters$lower > parameters$upper), spec$free$number)]
  if (length(empty) > 0) {
    abort_resem("constraint", "No value of {listing(empty)} lies within all of its bounds.")
  }
  parameters$weight <- replace(numeric(size), penalized$index, penalized$weight)
  parameters$target <- replace(numeric(size), penalized$index, penalized$target)

  with_slack <- function(form, j) {
    form$parameters <- c(form$parameters, j)
    form$coefficients <- c(form$coefficients, -1)
    form
  }
  difference <- function(i) {
    ends <- spec$free$number[c(penalized$reference[i], penalized$row[i])]
    with_slack(list(parameters = ends, coefficients = c(-1, 1), constant = 0), penalized$index[i])
  }
  inequalities <- Map(with_slack, constraints[slack], slacks)
  equalities <- c(constraints[equality], inequalities, lapply(differing, difference))
  list(parameters = parameters, equalities = equalities)
}

# The tightest bounds, and the start, that the rows of each parameter give it.
table_bounds <- function(table, size, proper) {
  table <- lapply(table, `[`, table$number > 0)
  last_of <- function(values, default, order) {
    order <- order[!is.na(values[order])]
    replace(rep(default, size), table$number[order], values[order])
  }
  lower <- table$lower %||% rep(-Inf, length(table$number))
  variance <- proper & is_variance(table)
  lower[variance] <- pmax(lower[variance], 0, na.rm = TRUE)
  list(
    lower = last_of(lower, -Inf, order(lower)),
    upper = last_of(table$upper, Inf, if (!is.null(table$upper)) order(-table$upper)),
    start = last_of(table$ustart, NA_real_, seq_along(table$ustart))
  )
}

# The model with the penalized parameters that are not `kept` fixed at their targets, and the
# others free of the penalty.
relaxed_model <- function(spec, kept, start) {
  parameters <- spec$model$parameters
  removed <- spec$penalized$index[!kept]
  targets <- pmin(pmax(parameters$target, parameters$lower), parameters$upper)[removed]
  parameters$lower[removed] <- parameters$upper[removed] <- targets
  parameters$weight[spec$penalized$index[kept]] <- 0
  parameters$start <- start
  replace(spec$model, "parameters", list(parameters))
}
