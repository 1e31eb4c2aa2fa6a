"""Block craft from Minecraft's Create: Aeronautics."""
