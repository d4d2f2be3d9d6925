"""Commands that reach the same target again."""

import shlex

from stationcheck.engine.run import Run
from stationcheck.engine.setting_secrets import secrets_in
from stationcheck.engine.settings import Settings


def run_command(settings: Settings, *arguments: str, then: tuple[str, ...] = ()) -> str:
    secrets = secrets_in(settings)
    flags = [secrets.scrub(word, limit=len(word)) for word in settings.flags]
    return shlex.join(["stationcheck", "run", *arguments, *flags, *then])


def rerun_command(run: Run, case_id: str) -> str:
    settings = run.settings
    changes = [word for each in settings.reference_arguments for word in each.split("=")]
    return run_command(settings, case_id, then=(*changes, "--seed", str(settings.seed)))
