"""One reader per format. Each gives a Table."""
