"""Holds a client's state and requests to all that the scripted Station has told it."""
