"""Autopilot commands, route planning and regulator design."""
