# Regression.
title: Diabetes, one year on
description: Predicting a measure of how far the disease has progressed.
task: regression
truth: ../examples/diabetes/truth.csv
runs:
  - {name: BMI only, predictions: ../examples/diabetes/bmi-only.csv}
  - {name: ridge, predictions: ../examples/diabetes/ridge.csv}
  - {name: boosting, predictions: ../examples/diabetes/boosting.csv}
slices: [{column: age, bins: [45, 58]}]
output: ../report/diabetes
