"""Reads `survivors/SUITE.yaml`: why each accepted fault of a reference may go unnoticed."""

from pathlib import Path

import yaml

FOLDER = Path(__file__).parents[1] / "survivors"
KINDS = ("no visible effect", "lawful", "outside our clauses", "gap")

_FORMAT = 1


def read_reasons(suite, folder=FOLDER):
    """The kind of reason, by the fault's id. Raises ValueError."""
    file = folder / f"{suite}.yaml"
    document, kinds = yaml.safe_load(file.read_bytes()), {}
    if not isinstance(document, dict) or document.get("format") != _FORMAT:
        raise ValueError(f"{file} must have format {_FORMAT}.")
    for number, group in enumerate(document.get("reasons") or (), 1):
        where = f"{file}, reason {number}:"
        if not isinstance(group, dict) or group.keys() != {"kind", "why", "faults"}:
            raise ValueError(f"{where} it takes kind, why and faults.")
        if group["kind"] not in KINDS:
            raise ValueError(f"{where} its kind must be one of: {', '.join(KINDS)}.")
        if not group["why"] or not isinstance(group["faults"], list):
            raise ValueError(f"{where} it needs a sentence, and a list of ids.")
        for fault_id in group["faults"]:
            if not isinstance(fault_id, str):
                raise ValueError(f"{where} put {fault_id} in quotes.")
            if fault_id in kinds:
                raise ValueError(f"{where} {fault_id} has a reason already.")
            kinds[fault_id] = group["kind"]
    return kinds
