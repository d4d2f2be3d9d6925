"""HTTP that does exactly what it is told."""
