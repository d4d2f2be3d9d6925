"""What the privacy suite's scenarios play with."""
