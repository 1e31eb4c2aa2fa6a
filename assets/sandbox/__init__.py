"""The window's data: looks and default bindings."""
