"""Writing, reading, playing back and verifying recordings."""
