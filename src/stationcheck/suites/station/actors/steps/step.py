"""One step of a vector."""

from dataclasses import dataclass

MAIN_KEY = "main"
NEEDS = {
    "collect": "gc",
    "restart": "restart",
    "kill": "kill",
    "advance": "clock",
    "revoke": "revocation",
    "circle": "circles",
    **dict.fromkeys(("propose", "consume"), "agents"),
    **dict.fromkeys(("send", "inbox", "ack"), "queue"),
    **dict.fromkeys(("baseline", "resume"), "stream"),
    **dict.fromkeys(("realm", "join", "leave", "post", "snapshot", "follow"), "realms"),
}


@dataclass(frozen=True)
class Step:
    do: str
    device: str = "phone"
    key: str = MAIN_KEY
    to: str | None = None
    expecting: int | None = None
    """Without it, the register's current revision."""
    name: str | None = None
    of: str | None = None
    outcome: str | None = None
    revision: int = 0
    deleted: bool = False
    agent: str = "agent"
    since_join: bool = False
    odd: bool = False

    @property
    def account(self) -> str:
        return account_of(self.device)


def account_of(device: str) -> str:
    """`bob.phone` is a device of another account than `phone`."""
    return device.rpartition(".")[0]


def device_names(steps: list[Step]) -> list[str]:
    return list(dict.fromkeys(name for step in steps for name in (step.device, step.to) if name))
