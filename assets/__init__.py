"""Data only: worlds, the game's rules and scenarios."""
