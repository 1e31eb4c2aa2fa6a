"""Simulation-based analysis of aircraft."""
