"""Component tables, entities, the plugin registry, the write log and snapshots."""
