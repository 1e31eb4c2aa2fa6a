"""Infrastructure with no flight logic: tables, entities, compilation and snapshots."""
