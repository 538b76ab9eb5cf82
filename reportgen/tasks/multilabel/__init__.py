"""Multi-label classification: a set of labels for each row. Each label is judged as a binary class is."""
