"""The toy suite's actors."""
