# parsimon's default comparison, written with R's packages.
packages <- c("glmnet", "leaps", "pls", "parallel")

# Every method's predictions for the rows `new`, tuned on the inner `folds`.
predictions <- function(X, y, folds, new) {
  by_subset <- function(method, k) {
    fit <- regsubsets(X, y, nvmax = ncol(X), method = method)
    criterion <- length(y) * log(summary(fit)$rss) + k * seq_len(ncol(X))
    coef <- coef(fit, which.min(criterion))
    coef[1] + new[, names(coef)[-1], drop = FALSE] %*% coef[-1]
  }
  by_components <- function(fitter) {
    segments <- unname(split(seq_along(y), folds))
    fit <- fitter(y ~ X, scale = TRUE, validation = "CV", segments = segments)
    predict(fit, new, ncomp = which.min(fit$validation$PRESS))
  }
  tuned <- function(...) cv.glmnet(X, y, foldid = folds, ...)
  relaxed <- tuned(relax = TRUE)
  cbind(
    null = mean(y),
    ols = c(cbind(1, new) %*% lm.fit(cbind(1, X), y)$coefficients),
    forward = c(by_subset("forward", 2)),
    best_subset = c(by_subset("exhaustive", log(length(y)))),
    ridge = c(predict(tuned(alpha = 0), new, s = "lambda.min")),
    lasso = c(predict(relaxed, new, s = relaxed$lambda.min, gamma = 1)),
    relaxed_lasso = c(predict(relaxed, new, s = "lambda.min", gamma = "gamma.min")),
    elastic_net = c(predict(tuned(alpha = 0.5), new, s = "lambda.min")),
    pcr = c(by_components(pcr)),
    pls = c(by_components(plsr))
  )
}

compare <- function(data) {
  squared_errors <- function(fold) {
    held <- data$folds == fold
    inner <- as.integer(factor(data$folds[!held]))
    colSums((data$y[held] - predictions(data$X[!held, ], data$y[!held], inner, data$X[held, ]))^2)
  }
  call <- function() {
    errors <- mclapply(unique(data$folds), squared_errors, mc.cores = data$jobs)
    sqrt(Reduce(`+`, errors) / length(data$y))
  }
  read <- function(error) list(OLS_error = error[["ols"]], lasso_error = error[["lasso"]])
  list(calls = list(default = call), read = read)
}
