"""Drawing: cameras, the world, the craft and the overlays."""
