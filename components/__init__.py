"""The components of aircraft and worlds, and the queries that several systems share."""
