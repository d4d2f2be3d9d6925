"""The built-in adapter for Coland, the Arkret project's own Station."""

COMMIT = "2e35f802"
"""Of arkret-org/coland, whose source it was written from."""
