"""The parts of `mechanical.py`."""
