"""The Spark engine. Spark moves the rows; workers read, check and tally them with the default engine's code."""
