"""Create's rotational network, and the bearings and actuators that it turns."""
