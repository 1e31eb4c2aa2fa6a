"""The Flight Management Computer: calculators, sensors and the mass estimate."""
