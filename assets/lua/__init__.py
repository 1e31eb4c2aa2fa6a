"""Lua libraries and example programs."""
