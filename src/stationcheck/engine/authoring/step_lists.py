"""What the examples of `explore` share that are lists of steps, and are saved as such."""

from dataclasses import dataclass

from stationcheck.jsondata import JsonObject


@dataclass(frozen=True)
class StepList:
    steps: list[JsonObject]

    @property
    def size(self) -> int:
        return len(self.steps)

    @property
    def summary(self) -> str:
        return " ".join(self._lines())

    def _vector(self, name: str, clause: str, *, suite: str | None = None, **members: str) -> str:
        """`members` are those of the case besides its steps, each already in YAML."""
        lines = [
            "format: 1",
            *([f"suite: {suite}"] if suite else []),
            f"id: stationcheck.vector.explore.{name}.v1",
            f"name: {name}_vector",
            "cases:",
            f"  - id: {name}",
            f"    description: Found by explore, where it failed {clause}.",
            *(f"    {member}: {value}" for member, value in members.items()),
            "    steps:",
            *(f"      - {line}" for line in self._lines()),
        ]
        return "\n".join(lines) + "\n"

    def _lines(self) -> list[str]:
        members = (
            ", ".join(f"{name}: {'true' if value is True else value}" for name, value in s.items())
            for s in self.steps
        )
        return [f"{{{each}}}" for each in members]
