# Answers that are already marked, with four tries at each question.
title: Learning to add
task: scores
runs:
  - {name: 800 lessons, predictions: ../examples/sums/800.csv}
  - {name: "1,200 lessons", predictions: ../examples/sums/1200.csv}
  - {name: "1,600 lessons", predictions: ../examples/sums/1600.csv}
metrics: [pass@4]
slices: [carry]
examples: 5
output: ../report/sums
