"""JSON, TOML and CSV readers, the schema base class, bundled resources and atomic writes."""
