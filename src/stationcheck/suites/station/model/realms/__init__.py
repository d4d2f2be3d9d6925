"""Realms: who may read which stream, what each holds, and how it is shown."""
