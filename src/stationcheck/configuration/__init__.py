"""Settings from flags, the environment and stationcheck.toml, for the command line and pytest."""
