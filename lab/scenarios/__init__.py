"""Scenario files, their metrics, and running one to its outcome."""
