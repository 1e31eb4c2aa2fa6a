"""World files, the atmosphere and terrain."""
