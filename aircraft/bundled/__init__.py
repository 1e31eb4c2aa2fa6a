"""Bundled aircraft."""
