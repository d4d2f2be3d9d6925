- id: stationcheck
  name: stationcheck
  description: Judges the Station that stationcheck.toml names.
  # pre-commit activates the hook's environment, but `start` and `client` need the user's Python.
  entry: |
    sh -c '
    own=$(command -v stationcheck)
    if [ "${PATH%%:*}" = "$VIRTUAL_ENV/bin" ]; then
      PATH=${PATH#*:}
      python=$(command -v python)
      PATH=$PATH:$VIRTUAL_ENV/bin
      VIRTUAL_ENV=${python%/bin/python}
      [ -f "$VIRTUAL_ENV/pyvenv.cfg" ] || unset VIRTUAL_ENV
    fi
    exec "$own" run --require-target "$@"
    ' stationcheck
  language: python
  pass_filenames: false
  always_run: true
