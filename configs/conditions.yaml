# Four test sets in one report.
title: Odd or even, in four conditions
test_sets: [clean, speckled, faint, shifted]
truth: ../examples/conditions/${test_set}/truth.csv
runs:
  - {name: logistic, predictions: "../examples/conditions/${test_set}/logistic.csv"}
  - {name: forest, predictions: "../examples/conditions/${test_set}/forest.csv"}
  - {name: augmented, predictions: "../examples/conditions/${test_set}/neighbours-augmented.csv"}
primary_metric: accuracy
output: ../report/conditions
