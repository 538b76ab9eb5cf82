"""Runs that were already marked, example by example, as language models are by their harness."""
