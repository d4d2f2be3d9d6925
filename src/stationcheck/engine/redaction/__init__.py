"""Finds credentials, and keeps them out of all that is written."""
