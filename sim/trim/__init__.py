"""Trim, linearization, and the flight envelope that follows from them."""
