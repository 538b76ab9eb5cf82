# A random search of 32 trials, each with its settings, its size and its losses: what to ship, and what mattered.
title: Which network should we ship?
description: A random search over five settings, for a network that tells odd digits from even ones.
truth: ../examples/sweep/truth.csv
runs:
  - each: ../examples/sweep/*/predictions.csv
    params: params.json
    logged: [metrics.json, epochs.csv]
positive: odd
primary_metric: accuracy
metrics:
  - {name: logged.size_kb, label: size, unit: kB}
prefer: {lowest: logged.size_kb, within: 0.02}
output: ../report
