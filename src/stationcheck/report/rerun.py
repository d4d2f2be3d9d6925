"""The command that runs one case again, as it was run."""

import shlex

from stationcheck.engine.run import Run
from stationcheck.engine.settings import BUILT_IN_ADAPTER, DEFAULT_TIMEOUT


def rerun_command(run: Run, case_id: str) -> str:
    settings = run.settings
    options = [
        ("--url", settings.url),
        ("--control-url", settings.control_url),
        ("--adapter", settings.adapter if settings.adapter != BUILT_IN_ADAPTER else None),
        ("--spec", run.suite.spec.overlay),
        *(("--mutant", name) for name in settings.mutants),
        ("--variation", settings.variation),
        ("--timeout", f"{settings.timeout:g}" if settings.timeout != DEFAULT_TIMEOUT else None),
        ("--seed", settings.seed),
    ]
    words = [str(word) for option in options if option[1] is not None for word in option]
    return shlex.join(["stationcheck", "run", case_id, *words])
