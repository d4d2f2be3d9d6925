"""The client suite: a scripted Station, and stories that a client under test must live through."""
