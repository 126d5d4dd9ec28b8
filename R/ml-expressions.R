# The expressions in constraints and in `:=`. They may use labels, numbers and these functions only.

formula_functions <- c(
  "(", "+", "-", "*", "/", "^", "<", ">", "<=", ">=", "abs", "sign", "sqrt", "exp", "expm1", "log",
  "log1p", "log2", "log10", "sin", "cos", "tan", "asin", "acos", "atan", "tanh", "atanh", "min",
  "max", "sum", "prod", "mean", "c", "ifelse", "pnorm", "qnorm", "dnorm", "plogis", "qlogis"
)

# `known` holds the labels that the expression may use.
parse_formula <- function(text, known) {
  expr <- tryCatch(str2lang(text), error = function(cause) {
    abort_resem("syntax", "{.code {text}} in the model is not an expression.")
  })
  check <- function(part) {
    if (is.call(part) && deparse1(part[[1]]) %in% formula_functions) {
      lapply(as.list(part)[-1], check)
    } else if (is.symbol(part) && !as.character(part) %in% c(known, "pi")) {
      abort_resem("syntax", "The model has no label {.code {part}}, which {.code {text}} uses.")
    } else if (!is.symbol(part) && !is.numeric(part)) {
      refuse_model("{.code {deparse1(part)}} in constraints and definitions")
    }
  }
  check(expr)
  expr
}

evaluate_formula <- function(expr, values = list()) {
  functions <- mget(formula_functions, asNamespace("stats"), inherits = TRUE)
  suppressWarnings(eval(expr, c(values, functions, pi = pi), emptyenv()))
}

table_labels <- function(table) {
  setdiff(c(table$label, table$plabel, table$lhs[table$op == ":="]), "")
}

# The `:=` of a table, each written out in the labels of parameters.
read_definitions <- function(table) {
  rows <- table$op == ":="
  definitions <- lapply(table$rhs[rows], parse_formula, table_labels(table))
  names(definitions) <- table$lhs[rows]
  for (depth in seq_len(length(definitions) + 1)) {
    nested <- intersect(unlist(lapply(definitions, all.vars)), names(definitions))
    if (length(nested) == 0) {
      return(definitions)
    }
    circular <- mapply(`%in%`, names(definitions), lapply(definitions, all.vars))
    if (any(circular)) {
      abort_resem("syntax", "{listing(names(definitions)[circular])} is defined by itself.")
    }
    definitions <- lapply(definitions, write_out, definitions)
  }
}

write_out <- function(expr, definitions) {
  do.call(substitute, list(expr, definitions))
}

# The row of the table that each label stands for.
label_rows <- function(table, labels) {
  rows <- match(labels, table$plabel)
  replace(rows, is.na(rows), match(labels[is.na(rows)], table$label))
}

# `expr` as a coefficient for each of `count` parameters and then a constant. NULL if not linear.
# `table$number` is the parameter in each row, or 0.
linear_form <- function(expr, table, count) {
  constant <- function(value) c(numeric(count), value)
  if (length(setdiff(all.vars(expr), "pi")) == 0) {
    return(constant(evaluate_formula(expr)))
  }
  if (is.symbol(expr)) {
    row <- label_rows(table, as.character(expr))
    number <- table$number[row]
    return(if (number == 0) constant(table$ustart[row]) else replace(constant(0), number, 1))
  }
  parts <- lapply(as.list(expr)[-1], linear_form, table, count)
  if (any(lengths(parts) == 0)) {
    return(NULL)
  }
  fixed <- vapply(parts, function(part) all(part[seq_len(count)] == 0), TRUE)
  values <- lapply(parts, `[`, count + 1)
  if (all(fixed)) {
    return(constant(evaluate_formula(as.call(c(expr[[1]], values)))))
  }
  switch(as.character(expr[[1]]),
    "(" = parts[[1]],
    "+" = ,
    "sum" = Reduce(`+`, parts),
    "-" = do.call(`-`, parts),
    "*" = if (any(fixed)) parts[!fixed][[1]] * values[fixed][[1]],
    "/" = if (fixed[2]) parts[[1]] / values[[2]]
  )
}

# Each constraint of the table as `sum(coefficients * theta[parameters])`, which equals `constant`
# or, for an inequality, is at least that.
read_constraints <- function(table, definitions, count) {
  read <- function(row) {
    text <- paste(table$lhs[row], table$op[row], table$rhs[row]) # nolint: object_usage_linter.
    sides <- lapply(c(table$lhs[row], table$rhs[row]), parse_formula, table_labels(table))
    if (table$op[row] == "<") {
      sides <- rev(sides)
    }
    form <- linear_form(write_out(call("-", sides[[1]], sides[[2]]), definitions), table, count)
    if (length(form) != count + 1 || !all(is.finite(form))) {
      refuse_model("the nonlinear constraint {.code {text}}")
    }
    parameters <- which(form[seq_len(count)] != 0)
    linear <- list(
      parameters = parameters, coefficients = form[parameters], constant = -form[count + 1],
      equality = table$op[row] == "=="
    )
    broken <- linear$constant > 1e-10 || (linear$equality && linear$constant < -1e-10)
    if (length(parameters) == 0 && broken) {
      abort_resem("constraint", "The constraint {.code {text}} contradicts the rest of the model.")
    }
    linear
  }
  constraints <- lapply(which(table$op %in% c("==", "<", ">")), read)
  check_consistent(Filter(function(linear) linear$equality, constraints), count)
  Filter(function(linear) length(linear$parameters) > 0, constraints)
}

check_consistent <- function(equalities, count) {
  if (length(equalities) > 1) {
    forms <- vapply(equalities, function(linear) {
      c(replace(numeric(count), linear$parameters, linear$coefficients), linear$constant)
    }, numeric(count + 1))
    if (qr(forms)$rank > qr(forms[seq_len(count), , drop = FALSE])$rank) {
      abort_resem("constraint", "The equalities of the model contradict each other.")
    }
  }
}

# The values of the `:=`, given the value in each row of the table.
defined_values <- function(definitions, table, values) {
  vapply(definitions, function(expr) {
    labels <- setdiff(all.vars(expr), setdiff("pi", table$label))
    given <- as.list(stats::setNames(values[label_rows(table, labels)], labels))
    as.double(evaluate_formula(expr, given))[1]
  }, 0)
}
