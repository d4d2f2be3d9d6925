"""The reference service's one part."""

import secrets
from collections import Counter


class Counters:
    def __init__(self):
        self.counts = Counter()

    async def create_counter(self):
        return {"id": secrets.token_hex(8)}

    def add(self, name):
        self.counts[name] += 1

    def show(self, name):
        return {"count": self.counts[name]}
