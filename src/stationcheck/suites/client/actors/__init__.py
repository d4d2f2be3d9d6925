"""What the client suite's scenarios play with."""
