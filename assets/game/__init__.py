"""The game's constants and block properties."""
