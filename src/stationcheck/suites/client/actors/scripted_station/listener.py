"""A listening socket that knows whether anything can still be on its way in."""

import socket
from select import POLLIN, poll
from typing import Any


class Listener(socket.socket):
    def __init__(self) -> None:
        super().__init__()
        self._accepted: list[socket.socket] = []
        self.bind(("127.0.0.1", 0))
        self.listen()
        self._waiting = poll()
        self._waiting.register(self, POLLIN)

    def accept(self) -> tuple[socket.socket, Any]:
        connection, address = super().accept()
        self._accepted.append(connection)
        return connection, address

    @property
    def is_idle(self) -> bool:
        """No connection is open, and none waits."""
        self._accepted = [each for each in self._accepted if each.fileno() != -1]
        return not self._accepted and not self._waiting.poll(0)
