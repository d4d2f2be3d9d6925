"""The specification's own vectors: read from a checkout, or mapped to our cases."""
