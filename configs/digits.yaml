# Ten classes, with a score for each.
title: Handwritten digits
truth: ../examples/digits/truth.csv
runs:
  - {name: naive Bayes, predictions: ../examples/digits/naive-bayes.csv}
  - {name: logistic, predictions: ../examples/digits/logistic.csv}
  - {name: five neighbours, predictions: ../examples/digits/neighbours.csv}
output: ../report/digits
