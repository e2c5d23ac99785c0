# pROC's figures for a model and a score. Reads CSV (outcome, model, baseline); writes name,value.
suppressMessages(library(pROC))
rows <- read.csv(file("stdin"))
curve <- function(scores) roc(rows$outcome, scores, levels = c(0, 1), direction = "<")
model <- curve(rows$model)
baseline <- curve(rows$baseline)
test <- roc.test(model, baseline, method = "delong", paired = TRUE)
gain <- as.numeric(auc(model) - auc(baseline))

# The sensitivity with so many rows flagged, on the straight lines that join the curve's points.
points <- function(curve) {
  found <- coords(curve, "all", ret = c("tp", "fp", "sensitivity"))
  list(x = found$tp + found$fp, y = found$sensitivity)
}
flagged <- sort(points(baseline)$x)
caught <- function(curve, name) {
  setNames(approx(points(curve), xout = flagged)$y, paste(name, round(flagged)))
}

figures <- c(
  model = as.numeric(auc(model)), baseline = as.numeric(auc(baseline)),
  model_variance = var(model, method = "delong"),
  baseline_variance = var(baseline, method = "delong"),
  gain_variance = (gain / as.numeric(test$statistic))^2,
  caught(model, "model"), caught(baseline, "baseline")
)
cat(sprintf("%s,%.17g\n", names(figures), figures), sep = "")
