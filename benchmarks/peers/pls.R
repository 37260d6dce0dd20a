packages <- "pls"

components <- function(data) {
  X <- data$X
  y <- data$y
  segments <- unname(split(seq_along(y), data$folds))
  pls.options(parallel = if (data$jobs > 1) data$jobs)
  call <- function() {
    pcr(y ~ X, data$count, scale = TRUE, validation = "CV", segments = segments, model = FALSE)
  }
  read <- function(fit) list(cv = drop(fit$validation$PRESS) / length(y))
  list(calls = list(pcr = call), read = read)
}
