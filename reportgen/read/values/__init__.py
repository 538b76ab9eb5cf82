"""What a cell means: ids, classes, numbers, lists of scores and slice values."""
