"""Import of a Create schematic as a block craft."""
