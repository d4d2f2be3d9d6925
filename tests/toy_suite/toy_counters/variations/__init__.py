"""The toy suite's variations."""
