"""The interpreter of a vector's steps."""
