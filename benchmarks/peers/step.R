packages <- "stats"

stepwise <- function(data) {
  frame <- data.frame(data$X, y = data$y)
  upper <- reformulate(colnames(data$X), "y")
  call <- function() {
    start <- if (data$direction == "backward") upper else y ~ 1
    fit <- if (data$family == "gaussian") lm(start, frame) else glm(start, data$family, frame)
    step(fit, scope = list(lower = ~1, upper = upper), direction = data$direction, trace = 0)
  }
  read <- function(fit) list(which = colnames(data$X) %in% names(coef(fit)))
  list(calls = list(default = call), read = read)
}
