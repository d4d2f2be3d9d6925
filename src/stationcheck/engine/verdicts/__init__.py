"""From what the cases saw to verdicts. No I/O."""
