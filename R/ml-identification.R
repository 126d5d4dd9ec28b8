# What the data cannot tell about a model.

# For each free parameter: is it a covariance between two sets of variables that no row has both of?
unseen_covariances <- function(spec) {
  table <- spec$table
  rows <- which(table$number > 0)
  unseen <- logical(length(rows))
  if (!anyNA(spec$data[["values"]])) {
    return(unseen)
  }
  # A parameter that is tied to another is known through that one.
  tied <- c(table$label[duplicated(table$label)], unlist(lapply(table[1:3], `[`, table$op == "==")))
  loose <- !table$label %in% setdiff(tied, "") & !table$plabel %in% setdiff(tied, "")
  candidates <- (table$op == "~~" & table$lhs != table$rhs & loose)[rows]
  for (group in unique(table$group[rows[candidates]])) {
    members <- spec$data$groups[[group]]$rows
    values <- spec$data$values[members, seq_along(spec$observed), drop = FALSE]
    reach <- reached_variables(spec, group)
    together <- reach %*% crossprod(!is.na(values)) %*% t(reach)
    own <- candidates & table$group[rows] == group
    unseen[own] <- together[cbind(table$lhs[rows[own]], table$rhs[rows[own]])] == 0
  }
  unseen
}

# Variables by observed variables: does a path lead from one to the other, or are they the same?
reached_variables <- function(spec, group) {
  table <- spec$table
  names <- c(spec$observed, spec$latent, spec$covariates)
  reach <- array(diag(length(names)), rep(length(names), 2), list(names, names))
  acts <- is_acting(table) & table$group == group
  reach[cbind(table$lhs, table$rhs)[acts & table$op == "=~", , drop = FALSE]] <- 1
  reach[cbind(table$rhs, table$lhs)[acts & table$op == "~", , drop = FALSE]] <- 1
  # Each squaring doubles the length of the paths.
  while (any((further <- sign(reach %*% reach)) != reach)) {
    reach <- further
  }
  reach[, spec$observed, drop = FALSE]
}

# The estimates, with NA for those that the data say nothing of.
identified_estimates <- function(fit) {
  fit$estimates[unseen_covariances(fit$spec), ] <- NA
  fit$estimates
}

# Sentences, or NULL for a model that the data identify. `column` is a place on the path.
describe_unidentified <- function(fit, column) {
  unseen <- fit$spec$free$term[unseen_covariances(fit$spec)]
  df <- fit$path$df[column]
  c(
    if (length(unseen) > 0) {
      paste0("No row has the variables on both sides of ", listing(unseen), ": no estimate exists.")
    },
    # A penalty can choose among the solutions that fit alike.
    if (isTRUE(df < 0) && (fit$path$lambda[column] == 0 || nrow(fit$penalized) == 0)) {
      paste0(
        "The model is not identified: it has ", format(round(df, 1)),
        " degrees of freedom, so other estimates fit as well."
      )
    }
  )
}
