"""Searches the stores that the user names for canary texts. It only ever reads."""
