"""The Stations that the runner plays, and the Realms that they govern."""
