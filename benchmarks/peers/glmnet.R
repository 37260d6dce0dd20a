packages <- c("glmnet", "doMC")

# A given grid turns the early stop off; the iteration limit must not end the path either.
fit_with <- function(fitter, data, thresh = 1e-7, ...) {
  options <- list(family = data$family, alpha = data$l1_ratio, lambda = data$lam, ...)
  options$control <- list(thresh = thresh, maxit = 1e8)
  function() do.call(fitter, c(alist(data$X, data$y), options))
}

settings <- function(fitter, data, ...) {
  with_option <- function(option, values) {
    sapply(values, simplify = FALSE, function(value) {
      do.call(fit_with, c(list(fitter, data, ...), setNames(list(value), option)))
    })
  }
  switch(data$family,
    gaussian = with_option(
      "type.gaussian", c(if (nrow(data$X) > ncol(data$X)) "covariance", "naive")
    ),
    binomial = with_option("type.logistic", c("Newton", "modified.Newton")),
    poisson = list(default = fit_with(fitter, data, ...))
  )
}

read_path <- function(fit, points = seq_along(fit$a0)) {
  list(coef = t(as.matrix(fit$beta[, points, drop = FALSE])), intercept = fit$a0[points])
}

path <- function(data) list(calls = settings("glmnet", data), read = read_path)

sparse_path <- function(data) {
  thresholds <- 10^-(11:16)
  calls <- lapply(thresholds, function(thresh) fit_with("glmnet", data, thresh))
  list(calls = setNames(calls, paste("thresh", thresholds)), read = read_path)
}

cv <- function(data) {
  registerDoMC(data$jobs)
  list(
    calls = settings("cv.glmnet", data, foldid = data$folds + 1, parallel = data$jobs > 1),
    read = function(fit) c(read_path(fit$glmnet.fit, which.min(fit$cvm)), list(cv = fit$cvm))
  )
}
