# A champion and a challenger on live traffic, with labels that take up to three days. docs/guides/production.md walks through it.
title: Card fraud, in production
description: Simulated payments, scored by the live model and by one that runs beside it.
truth: ../examples/payments/labels.parquet
runs:
  - {predictions: ../examples/payments/log.parquet, run_per_value: model}
baseline: champion
positive: fraud
time:
  column: scored_at
  wait: 3
  as_of: "2026-03-01"  # this log has ended; a nightly job leaves the line out
slices: [channel, region]
output: ../report/production
