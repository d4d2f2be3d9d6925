"""Makes throw-away accounts for stationcheck. It arranges state, and never judges.

As it stands it works against `stationcheck serve`. For your Station, rewrite `create_device`.
`help(stationcheck.adapter)` lists the optional hooks, and helpers for keys and signed Events.
"""

import ssl
from typing import Any

from stationcheck.adapter import post_json


class Adapter:
    def __init__(
        self,
        url: str,
        *,
        ssl_context: ssl.SSLContext,  # the runner gives these two, from its settings
        headers: dict[str, str],
        admin_url: str = "",  # every other keyword is an adapter option
        admin_token: str = "",
    ) -> None:
        self.admin_url = admin_url or url
        self.ssl_context = ssl_context
        self.headers = {} if admin_url else headers
        if admin_token:
            self.headers["Authorization"] = f"Bearer {admin_token}"

    def start(self) -> dict[str, str] | None:
        """Runs once, before --start starts the Station. May return variables for that command."""
        return None

    def stop(self) -> None:
        """Runs once at the end, however the run ends."""

    def capabilities(self) -> dict[str, Any]:
        """Name a hook here once this class has its methods."""
        station = self._post("/_conformance/v1/capabilities/get", {})
        # For a Station on this machine's time, `now` can be stationcheck.adapter.now().
        return {"hooks": [], "now": station["now"], "limits": station.get("limits", {})}

    def create_device(self, account_id: dict[str, str] | None = None) -> dict[str, Any]:
        """An active device with a session: on that account, or on a new one. Calls overlap."""
        arguments = {"account_id": account_id} if account_id else {}
        made = self._post("/_conformance/v1/devices/create", arguments)
        return {
            "account_id": made["account_id"],  # {"principal_id": ..., "station_id": ...}
            "device_id": made["device_id"],  # ak:device:<uuidv7>
            "verification_method": made["verification_method"],  # <DID>#<device_id>
            "control_realm_id": made["control_realm_id"],  # the Realm of the account's Events
            "signing_key": made["signing_key"],  # as Key().seed
            # {"scheme": "DPoP", "grant": ..., "proof_key": ...}, or "Bearer" with a "token"
            "session": made["session"],
        }

    def _post(self, path: str, body: dict[str, Any]) -> Any:
        url = self.admin_url + path
        return post_json(url, body, headers=self.headers, ssl_context=self.ssl_context)
