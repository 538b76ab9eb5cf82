# Answers that are already marked, with four tries at each question.
title: Learning to add
task: scores
runs:
  - ../examples/sums/narrow.csv
  - ../examples/sums/medium.csv
  - ../examples/sums/wide.csv
metrics: [pass@4]
slices: [carry]
examples: 5
output: ../report/sums
