"""The automatic checks of scores."""
