"""Forecasts of time series, as points or as quantiles. It imports only what another package may."""
