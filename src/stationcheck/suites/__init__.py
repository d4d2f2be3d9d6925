"""The suites that come with stationcheck. Each has the same folders."""
