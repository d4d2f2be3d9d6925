"""The privacy suite's stories."""
