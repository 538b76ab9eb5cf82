"""What classification adds to the Result besides metrics. Each module sees only tallies."""
