"""MLS groups and their Welcomes."""
