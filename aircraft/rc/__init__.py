"""RC aircraft, in RCForge's format 1."""
