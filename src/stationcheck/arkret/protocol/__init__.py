"""Arkret's encodings and cryptography, free of I/O and of any behaviour that a clause judges."""
