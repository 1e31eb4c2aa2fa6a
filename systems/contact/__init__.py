"""Ground contact and wheels."""
