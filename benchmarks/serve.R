# An R worker: loads one adapter and answers requests. workers.py has the protocol.

reply <- function(...) {
  cat("\n@", paste(gsub("\\s+", " ", c(...)), collapse = "\t"), "\n", sep = "")
  flush(stdout())
}

load_values <- function(folder) {
  values <- list()
  for (file in list.files(folder, full.names = TRUE)) {
    parts <- strsplit(basename(file), ".", fixed = TRUE)[[1]]
    if (parts[2] == "txt") {
      value <- readLines(file)
    } else {
      shape <- as.integer(strsplit(parts[2], "x")[[1]])
      value <- readBin(file, "double", prod(shape))
      if (length(shape) == 2) value <- t(matrix(value, shape[2], shape[1]))
    }
    values[[parts[1]]] <- value
  }
  if (!is.null(values$sparse_data)) {
    values$X <- with(values, Matrix::sparseMatrix(
      i = sparse_indices, p = sparse_indptr, x = sparse_data, dims = sparse_shape, index1 = FALSE
    ))
  }
  colnames(values$X) <- paste0("x", seq_len(ncol(values$X)))
  values
}

state <- new.env()
requests <- list(
  prepare = function(task, folder, jobs) {
    state$task <- get(task)(c(load_values(folder), jobs = as.integer(jobs)))
    names(state$task$calls)
  },
  time = function(setting, repeats) {
    call <- state$task$calls[[setting]]
    min(vapply(seq_len(as.integer(repeats)), function(attempt) {
      start <- Sys.time() # Microseconds, where system.time has milliseconds.
      state$fitted <- call()
      as.numeric(Sys.time()) - as.numeric(start)
    }, 0))
  },
  answer = function(folder) {
    values <- state$task$read(state$fitted)
    for (name in names(values)) {
      value <- values[[name]]
      shape <- paste(if (is.matrix(value)) dim(value) else length(value), collapse = "x")
      writeBin(as.double(t(value)), file.path(folder, paste(name, shape, "bin", sep = ".")))
    }
  },
  release = function() {
    rm(list = ls(state), envir = state)
    gc()
    NULL
  }
)

source(commandArgs(trailingOnly = TRUE)[1])
for (package in packages) {
  if (!suppressMessages(require(package, character.only = TRUE, quietly = TRUE))) {
    reply("absent", paste("R has no package", package))
    quit()
  }
}
options(warn = -1) # The checker reports how well a peer converged.
reply("ok", paste0(packageVersion(packages[1]), " on R ", getRversion()))
input <- file("stdin", "r")
while (length(line <- readLines(input, 1))) {
  words <- strsplit(line, "\t")[[1]]
  reply(tryCatch(
    c("ok", do.call(requests[[words[1]]], as.list(words[-1]))),
    error = function(error) c("error", conditionMessage(error))
  ))
}
