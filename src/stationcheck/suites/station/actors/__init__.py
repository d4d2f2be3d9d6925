"""The devices and the wire through which scenarios act on a Station."""
