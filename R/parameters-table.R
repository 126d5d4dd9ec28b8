# The one table of parameters, from which tidy(), coef(), lavaan syntax and the printer all work.

# A row per parameter, in lavaan's notation and under the users' names. Its `term` is its label, or
# else its spelling, such as "f1=~x1" or "y~x.g2". `...` holds further columns, such as `estimate`
# and `std.error`. Single values are recycled.
new_parameters <- function(lhs, op, rhs, group = 1L, label = "", ...) {
  columns <- list(lhs = lhs, op = op, rhs = rhs, group = group, label = label, ...)
  columns <- lapply(columns, rep_len, length(lhs))
  term <- paste0(columns$lhs, columns$op, columns$rhs, group_suffix(columns$group))
  labelled <- nzchar(columns$label)
  new_frame(c(list(term = replace(term, labelled, columns$label[labelled])), columns))
}

# As lavaan marks the groups after the first.
group_suffix <- function(group) {
  later <- which(group > 1)
  replace(character(length(group)), later, paste0(".g", group[later]))
}
