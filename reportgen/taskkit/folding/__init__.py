"""Layouts that a task reads by itself, because a unit takes several lines or its answer several columns."""
