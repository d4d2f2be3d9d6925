"""Puts requests that no driver of ours has asked for to the client's monitors and its model."""
