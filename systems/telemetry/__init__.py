"""Channels, recorded samples, and a scenario's events and monitors."""
