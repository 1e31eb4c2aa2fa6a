"""The autopilot, flight controllers and servos."""
