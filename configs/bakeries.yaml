# Forecasts: MASE, the error by horizon, whether the bands hold what they promise, and the hardest weeks drawn.
title: Next week's bread
description: Made-up sales of forty bakeries, forecast a week ahead from ten Sundays.
task: forecast
truth: ../examples/bakeries/sales.csv
season: 7
runs:
  - predictions: ../examples/bakeries/backtest.csv
    run_per_column: [four_week_mean, weekday_model]
examples: 2
output: ../report/bakeries
