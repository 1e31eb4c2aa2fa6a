"""Redstone gates, timers and sensors."""
