"""What unattended builds need: gates, history, and checking a rerun."""
