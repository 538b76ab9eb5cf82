# Three recipes, each trained with five seeds: the verdict is about the recipes, not about a lucky file.
title: Odd or even?
description: Three sizes of network, each trained five times.
truth: ../examples/networks/truth.csv
runs:
  - each: "../examples/networks/{size}/seed-{seed}.csv"
repeat_over: [seed]
baseline: narrow
positive: odd
primary_metric: accuracy
output: ../report
