"""A Station for one case. It is honest until the case tells it to lie."""
