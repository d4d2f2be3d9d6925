"""The client suite's stories."""
