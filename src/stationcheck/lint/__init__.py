"""Rules over a specification: its registries, schemas, vectors, fixtures and prose."""
