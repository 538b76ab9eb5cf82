"""One module per output file, each with a `NAME` and a `content(result)`."""
