"""Real MLS groups at the scripted Station."""
