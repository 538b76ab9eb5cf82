"""Checks that hold for classes and labels alike."""
