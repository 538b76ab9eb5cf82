# A metric in money, an operating point, and gaps between groups. The patients are real; the prices are made up:
# a place costs €400, and saves €4 for each point of a fast progression.
title: Whom to invite to the care programme
description: Two models pick the patients whose diabetes will progress fast.
truth: ../examples/programme/truth.csv
runs:
  - ../examples/programme/age-and-pressure.csv
  - ../examples/programme/with-blood-tests.csv
positive: fast
metrics:
  - name: profit
    mean: case when prediction <> 'fast' then 0 when truth = 'fast' then 4 * progression - 400 else -400 end
    better: higher
    unit: €
    meaning: What the programme saves, less what it costs, averaged over all patients.
  - recall@fpr=0.1
primary_metric: profit
fairness:
  by: [{column: age, bins: [40, 55]}, sex]
output: ../report
