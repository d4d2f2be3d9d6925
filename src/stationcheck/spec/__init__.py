"""Loads the registry, schemas and vectors folders, with source positions."""
