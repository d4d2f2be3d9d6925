"""The delivery queue."""
