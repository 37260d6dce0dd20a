packages <- "leaps"

search_by <- function(data, method) {
  call <- function() {
    regsubsets(data$X, data$y, nvmax = ncol(data$X), method = method, really.big = TRUE)
  }
  read <- function(fit) list(which = summary(fit, matrix = FALSE)$which[, colnames(data$X)])
  list(calls = list(default = call), read = read)
}

subsets <- function(data) search_by(data, "exhaustive")

stepwise_path <- function(data) search_by(data, data$direction)
