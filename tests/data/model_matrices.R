# Writes model_matrices.json. Run from this folder: Rscript model_matrices.R
library(splines)
set.seed(1)
rows <- function(n, reach) data.frame(
  y = round(rnorm(n), 2), x = round(runif(n, 3 - reach, 3 + reach), 2), z.1 = round(rnorm(n), 2),
  f = rep_len(c("b", "c", "a"), n), g = rep_len(c("V", "u"), n),
  b = rep_len(c(TRUE, TRUE, FALSE, FALSE, TRUE), n), k = rep_len(c(10, 4, 4, 6), n),
  t = rep_len(c(0, 0, 0, 1, 0, 2.5, 0, 4, 0, 7), n)
)
train <- rows(10, 1)
new <- rows(3, 2.9)
formulas <- c(
  "y ~ .", "y ~ g:f + . - k", "y ~ f * g * x", "y ~ (x + f + g + b)^3 - f:g", "y ~ f:g", "y ~ x:f",
  "y ~ x + x:f", "y ~ f/x", "y ~ x + f + g - 1", "y ~ 0 + x:g + f:b", "y ~ 0 + f + 1",
  "y ~ x:f + g:f", "log(x) ~ factor(k) * z.1", "y ~ poly(x, 3) + poly(z.1, 1)",
  "y ~ poly(x, degree=2, raw=TRUE):g", "y ~ bs(x, df=5)", "y ~ bs(t, df=6)", "y ~ bs(x)",
  "y ~ bs(z.1, knots=c(-0.5, 0.3), degree=2) * g", "y ~ I(k^2) + I(-x^-2/3-z.1*100000+.0001)",
  "y ~ I(x>3 & !b) + I(f=='a'):x", "y ~ log2(x)+log10(x)+log1p(t)+sqrt(x)+exp(z.1)+abs(z.1)"
)
answer <- function(formula) {
  frame <- model.frame(as.formula(formula), train)
  terms <- terms(frame)
  matrix <- model.matrix(terms, frame)
  fresh <- suppressWarnings(model.matrix(terms, new, xlev = .getXlevels(terms, frame)))
  own <- attr(matrix, "assign") > 0
  jsonlite::toJSON(digits = I(12), list(
    formula = jsonlite::unbox(formula), terms = attr(terms, "term.labels"),
    names = colnames(matrix)[own], assign = attr(matrix, "assign")[own],
    intercept = jsonlite::unbox(attr(terms, "intercept") == 1),
    train = matrix[, own, drop = FALSE], new = fresh[, own, drop = FALSE]
  ))
}
writeLines(sprintf(
  '{"train": %s,\n"new": %s,\n"cases": [\n%s\n]}',
  jsonlite::toJSON(train, dataframe = "columns"), jsonlite::toJSON(new, dataframe = "columns"),
  paste(sapply(formulas, answer), collapse = ",\n")
), "model_matrices.json")
