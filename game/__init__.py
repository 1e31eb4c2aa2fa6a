"""Minecraft's data: the block catalog, block states, axes and rule constants."""
