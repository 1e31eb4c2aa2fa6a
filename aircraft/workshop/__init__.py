"""Pure functions that edit an aircraft, and the drafts that record those edits."""
