"""Adapters between Lua's peripheral methods and an aircraft's components."""
