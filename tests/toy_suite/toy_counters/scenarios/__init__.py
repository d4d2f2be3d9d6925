"""The toy suite's scenarios."""
