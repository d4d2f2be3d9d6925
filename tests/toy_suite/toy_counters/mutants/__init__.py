"""The toy suite's mutants."""
