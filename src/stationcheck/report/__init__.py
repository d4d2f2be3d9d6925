"""One record in, each format out."""
