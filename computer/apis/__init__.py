"""The global APIs that a Lua program can call."""
