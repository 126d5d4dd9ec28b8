# The one policy for imputations. The completed data sets are the same N people, so:
#
# * whatever can pool uses every set, and counts each person once;
# * a likelihood cannot pool, and takes the incomplete data by full information;
# * nothing takes a single set unasked, and nothing counts the rows of a stack as people.

is_imputed <- function(data) inherits(data, "mids")

count_sets <- function(data) if (is_imputed(data)) as.integer(data$m) else 1L

# A list of data sets. Ordinary data are a list of one.
imputed_sets <- function(data, sets = seq_len(count_sets(data))) {
  if (!is_imputed(data)) {
    return(list(data))
  }
  rlang::check_installed("mice")
  check_size(nrow(data$data) * as.double(length(sets)), ncol(data$data))
  lapply(sets, function(set) mice::complete(data, set))
}

# The data as they were observed.
observed_data <- function(data) if (is_imputed(data)) data$data else data

# The data for a likelihood. `fiml` says whether it uses incomplete rows.
incomplete_data <- function(data, fiml) {
  if (is_imputed(data)) {
    if (!fiml) refuse_imputations()
    inform_resem(
      "imputations", "A likelihood cannot pool imputations, so it uses every observed cell instead."
    )
  }
  observed_data(data)
}

refuse_imputations <- function() {
  abort_resem("unsupported", c(
    "Imputed data sets cannot be pooled here.",
    i = 'Pass the incomplete data, and fit the model with `missing = "fiml"`.'
  ))
}

# A row per person, from the rows of a matrix that has the sets below each other.
mean_over_sets <- function(stacked, sets) {
  if (sets == 1) {
    return(stacked)
  }
  rows <- nrow(stacked) / sets
  unname(rowsum(stacked, rep(seq_len(rows), sets))) / sets
}

# The column that numbers the sets in the long form of mice, SPSS, SAS and Stata.
set_columns <- c(".imp", "Imputation_", "_Imputation_", "X_Imputation_", "_mi_m", "X_mi_m")

check_unstacked <- function(table) {
  for (column in which(table$names %in% set_columns)) {
    if (length(unique(column_cells(table, column))) > 1) {
      abort_resem("data", c(
        "{.arg data} holds several imputations, whose rows would count as different people.",
        i = "Pass the object that {.fn mice::mice} returned, or make one with {.fn mice::as.mids}."
      ))
    }
  }
}
