- id: stationcheck
  name: stationcheck
  description: Judges the Station that stationcheck.toml names.
  entry: stationcheck run --require-target
  language: python
  pass_filenames: false
  always_run: true
