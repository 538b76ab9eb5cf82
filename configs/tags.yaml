# Multi-label: a score per label, and a threshold of its own for one of them.
title: Tagging digits
task: multilabel
truth: ../examples/tags/truth.csv
runs:
  - {name: logistic, predictions: ../examples/tags/logistic.csv}
  - {name: forest, predictions: ../examples/tags/forest.csv, thresholds: {prime: 0.45}}
output: ../report/tags
