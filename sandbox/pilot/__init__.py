"""Maps keyboard, mouse and controller input to aircraft controls."""
