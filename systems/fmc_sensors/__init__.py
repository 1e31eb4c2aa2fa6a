"""The FMC's sensors and its mass estimator."""
