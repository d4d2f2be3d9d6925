"""Other Stations: what this one takes from them, and what it sends them."""
