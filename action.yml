name: stationcheck
description: Judges an Arkret Station, and keeps the reports as the job's summary and an artifact.

inputs:
  url:
    description: The server's URL. It, or start, may stand in stationcheck.toml instead.
  start:
    description: A shell command that runs the server.
  select:
    description: Vectors, cases or clauses, separated by white space. Default is all.
  without:
    description: Features to leave out, separated by commas.
  known-failures:
    description: The known-failures file.
  shard:
    description: I/N, to run one part of the cases.
  config:
    description: The settings file. Default is stationcheck.toml.
  out:
    description: The folder for the reports.
    default: reports
  artifact:
    description: The name under which the reports are uploaded. Empty for no upload.
    default: stationcheck
  requirements:
    description: A pip requirements file with what a Python adapter needs.
  python-version:
    description: The Python that runs stationcheck. The job's own is left as it is.
    default: "3.13"

outputs:
  outcome:
    description: passed, failed or incomplete. Empty after bad usage.
    value: ${{ steps.run.outputs.outcome }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false

    - id: install
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        REQUIREMENTS: ${{ inputs.requirements }}
      run: |
        if [ "$RUNNER_OS" = Windows ]; then
          echo "::error::stationcheck run needs Linux or macOS."
          exit 2
        fi
        home=$RUNNER_TEMP/stationcheck libraries=${PYTHON%/bin/*}/lib
        LD_LIBRARY_PATH=$libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} \
          "$PYTHON" -m venv --clear "$home"
        # In a container, this Python finds its library only by LD_LIBRARY_PATH. It gets that as it
        # starts, and then drops it, so that the job's own Python never loads that library.
        if [ "$RUNNER_OS" = Linux ]; then
          rm "$home/bin/python"
          {
            echo "#!$BASH"
            printf 'export LD_LIBRARY_PATH=%q${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}\n' "$libraries"
            printf 'exec -a "$0" %q "$@"\n' "$PYTHON"
          } > "$home/bin/python"
          chmod +x "$home/bin/python"
          packages=$(echo "$home"/lib/*/site-packages)
          echo "import job_libraries" > "$packages/job_libraries.pth"
          cat > "$packages/job_libraries.py" <<'END'
        import os
        if of_the_job := os.environ.pop("LD_LIBRARY_PATH", "").partition(":")[2]:
            os.environ["LD_LIBRARY_PATH"] = of_the_job
        END
        fi
        "$home/bin/python" -Pm pip install --quiet "$GITHUB_ACTION_PATH" \
          ${REQUIREMENTS:+--requirement "$REQUIREMENTS"}

    # Inputs reach the script as variables, so that none can become a part of it.
    - id: run
      shell: bash
      env:
        IN_URL: ${{ inputs.url }}
        IN_START: ${{ inputs.start }}
        IN_SELECT: ${{ inputs.select }}
        IN_WITHOUT: ${{ inputs.without }}
        IN_KNOWN_FAILURES: ${{ inputs.known-failures }}
        IN_SHARD: ${{ inputs.shard }}
        IN_CONFIG: ${{ inputs.config }}
        IN_OUT: ${{ inputs.out }}
      run: |
        for name in URL START SELECT WITHOUT KNOWN_FAILURES SHARD CONFIG; do
          input="IN_$name"
          if [ -n "${!input}" ]; then export "STATIONCHECK_$name=${!input}"; fi
        done
        # A server's words are printed, and must not be taken for workflow commands.
        pause="stationcheck-$RANDOM$RANDOM$RANDOM$RANDOM"
        echo "::stop-commands::$pause"
        code=0
        "$RUNNER_TEMP/stationcheck/bin/stationcheck" run --require-target --out="$IN_OUT" || code=$?
        echo "::$pause::"
        # After bad usage, whatever is in the folder is not this run's.
        if [ "$code" = 2 ]; then exit 2; fi
        if [ -f "$IN_OUT/report.md" ]; then cat -- "$IN_OUT/report.md" >> "$GITHUB_STEP_SUMMARY"; fi
        # Only a log that stationcheck has redacted is fit to upload.
        has_log='import json, sys; sys.exit("log" not in json.load(open(sys.argv[1]))["target"])'
        if "$RUNNER_TEMP/stationcheck/bin/python" -Ic "$has_log" "$IN_OUT/report.json" 2>/dev/null; then
          echo "log=$IN_OUT/server.log" >> "$GITHUB_OUTPUT"
        fi
        outcomes=(passed failed "" incomplete)
        echo "outcome=${outcomes[code]-}" >> "$GITHUB_OUTPUT"
        exit "$code"

    - if: ${{ !cancelled() && inputs.artifact != '' && steps.run.outputs.outcome != '' }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact }}
        path: |
          ${{ inputs.out }}/report.json
          ${{ inputs.out }}/report.xml
          ${{ inputs.out }}/report.md
          ${{ inputs.out }}/report.html
          ${{ inputs.out }}/report.har
          ${{ steps.run.outputs.log }}
        if-no-files-found: ignore
