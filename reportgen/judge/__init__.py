"""From measured numbers to conclusions: the verdict, findings, gates, history, and checking a rerun."""
