"""Lessons and scored challenges."""
