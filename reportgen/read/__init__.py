"""From files to aligned rows: the only layer that knows formats, column names and spellings."""
