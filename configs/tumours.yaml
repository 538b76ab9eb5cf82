# Two classes, one of them rare: costs, tuned thresholds, calibration, slices and example mistakes.
title: Tumour screening
description: Three models against a rule that looks at size alone.
truth: ../examples/tumours/truth.csv
runs:
  - name: size only
    predictions: ../examples/tumours/size-only.csv
    params: {model: logistic regression, features: 1}
    notes: The baseline sees only the mean radius of the cell nuclei.
  - name: logistic
    predictions: ../examples/tumours/logistic.csv
    params: {model: logistic regression, features: 30}
  - name: small tree
    predictions: ../examples/tumours/tree.csv
    params: {model: decision tree, features: 10, max_depth: 2}
  - name: naive Bayes
    predictions: ../examples/tumours/naive-bayes.csv
    params: {model: Gaussian naive Bayes, features: 30}
betas: [2]
costs: {malignant: {fp: 1, fn: 10}}
slices: [{column: radius, bins: [14, 16]}, {column: texture, bins: [20]}]
examples: 5
output: ../report
