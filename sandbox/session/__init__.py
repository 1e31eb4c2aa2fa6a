"""The state of a live flight or a challenge, apart from how it is drawn."""
