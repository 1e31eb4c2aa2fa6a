"""Balloons and floating blocks."""
