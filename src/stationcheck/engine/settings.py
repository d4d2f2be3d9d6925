"""What the user chose for a run."""

from dataclasses import dataclass, field
from urllib.parse import urlsplit

from stationcheck.errors import UsageError

BUILT_IN_ADAPTER = "control"
CONTROL_TOKEN_VARIABLE = "STATIONCHECK_CONTROL_TOKEN"
DEFAULT_JOBS = 16
DEFAULT_TIMEOUT = 30.0


@dataclass(frozen=True)
class Settings:
    seed: int
    selectors: tuple[str, ...] = ()
    url: str | None = None
    """Without one, the reference server is started and judged."""
    control_url: str | None = None
    control_token: str | None = field(default=None, repr=False)
    adapter: str = BUILT_IN_ADAPTER
    mutants: tuple[str, ...] = ()
    variation: str | None = None
    jobs: int = DEFAULT_JOBS
    timeout: float = DEFAULT_TIMEOUT

    def __post_init__(self) -> None:
        if self.url is None and (self.control_url or self.adapter != BUILT_IN_ADAPTER):
            raise UsageError("--control-url and --adapter belong to your own server: give --url.")
        if self.url is not None and self.reference_arguments:
            raise UsageError("--mutant and --variation change the embedded server: drop --url.")

    @property
    def reference_arguments(self) -> list[str]:
        variation = [f"--variation={self.variation}"] if self.variation else []
        return [*(f"--mutant={name}" for name in self.mutants), *variation]


def not_empty(option: str, text: str) -> str:
    if not text:
        raise UsageError(f"{option} is empty. Is the variable that you passed unset?")
    return text


def base_url(option: str, text: str) -> str:
    """A server's URL without its final slash. Errors never repeat it: it may hold a password."""
    text = not_empty(option, text.strip())
    try:
        parts = urlsplit(text)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not text.isprintable() or " " in text:
        raise UsageError(f"{option} must be an http or https URL, such as http://127.0.0.1:8448.")
    if "@" in parts.netloc or "?" in text or "#" in text:
        raise UsageError(f"{option} cannot hold credentials, a query or a fragment.")
    return parts.geturl().rstrip("/")
