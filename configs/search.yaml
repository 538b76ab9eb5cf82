# Ranking, from TREC files.
title: Finding images of the same digit
task: ranking
truth: ../examples/search/qrels.txt
runs:
  - {name: 4 components, predictions: ../examples/search/pca-4.txt}
  - {name: 8 components, predictions: ../examples/search/pca-8.txt}
  - {name: 32 components, predictions: ../examples/search/pca-32.txt}
cutoffs: [1, 10, 20]
output: ../report/search
