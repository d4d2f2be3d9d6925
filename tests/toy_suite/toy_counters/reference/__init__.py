"""The toy suite's reference."""
