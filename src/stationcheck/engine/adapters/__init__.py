"""The calls with which an adapter arranges state, and the two ways to make them."""
