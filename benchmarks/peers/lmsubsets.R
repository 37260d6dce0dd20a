# lmSubsets from CRAN, used where installed.
packages <- "lmSubsets"

subsets <- function(data) {
  X <- cbind(intercept = 1, data$X)
  search <- function(...) function() lmSubsets_fit(X, data$y, include = 1, ...)
  read <- function(fit) {
    which <- na.omit(as.matrix(fit$subset))[, -1]
    list(which = which[rowSums(which) > 0, ])
  }
  list(calls = list(default = search(), "pradius p/6" = search(pradius = ncol(X) %/% 6)), read = read)
}
