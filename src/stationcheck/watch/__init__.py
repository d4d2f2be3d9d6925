"""`stationcheck watch`: judges both ends of traffic that passes through it, or was recorded."""
