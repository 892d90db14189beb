"""Whether two designs do the same."""
