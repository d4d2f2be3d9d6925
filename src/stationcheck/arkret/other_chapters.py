"""Operations of other chapters, on which a client's clause turns.

They stay out of the operation registry, which a user may replace.
"""

from typing import NamedTuple


class Route(NamedTuple):
    operation: str
    method: str
    path: str
    """`{}` stands for the id of what it is about."""


READ_AGENT = Route("ak.self.agent.resource.get.v1", "GET", "/_arkret/self/agents/{}")
LIST_AGENTS = Route("ak.self.agent.read.list.v1", "GET", "/_arkret/self/agents")
PAIR_AGENT_KEY = Route(
    "ak.gate.account.command.pair_agent_key.v1", "POST", "/_arkret/gate/account/agent-key-pair"
)
AGENT_KEY_AUTHORIZE = "ak.agent.key.authorize"

READ_STRAND_WATCH = Route(
    "ak.self.strand.watch.read.current.v1", "POST", "/_arkret/self/strands/watch/current"
)

_BACKUPS = "/_arkret/self/keys/backups"
READ_RECOVERY_POLICY = Route(
    "ak.root.identity.recovery_policy.resource.get.v1",
    "GET",
    "/_arkret/root/identity/recovery-policy",
)
LIST_BACKUPS = Route("ak.self.keys.backups.read.list.v1", "GET", _BACKUPS)
PUT_BACKUP = Route("ak.self.keys.backups.resource.replace.v1", "PUT", _BACKUPS + "/{}")
CHALLENGE_UNLOCK = Route(
    "ak.self.keys.backups.command.issue_unlock_challenge.v1",
    "POST",
    _BACKUPS + "/{}/unlock-challenge",
)
UNLOCK_BACKUP = Route("ak.self.keys.backups.command.unlock.v1", "POST", _BACKUPS + "/{}/unlock")
ACTIVE_SERIES = "ak.key_backup.active_series"
