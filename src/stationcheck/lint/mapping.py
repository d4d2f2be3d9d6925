"""Holds our mapping of the official vectors complete against a checkout's fixtures."""

from stationcheck.arkret.official.checkout import Checkout
from stationcheck.arkret.official.mapping import Mappings
from stationcheck.lint.tree import Tree
from stationcheck.spec.bundle import Spec


def check_mapping(tree: Tree) -> None:
    if not (documents := tree.within("fixtures")):
        return
    mappings = Mappings(Spec()).vectors
    for fixture in Checkout(lambda _: None, documents).fixtures:
        for vector in filter(mappings.__contains__, fixture.vectors if fixture.layout else ()):
            mapping = mappings[vector]
            entries = [entry for own, entry in fixture.entries if own == vector]
            for entry in entries:
                if gap := mapping.gap(entry):
                    message = f"{gap}, so it is untested in {vector} (digest {entry.digest})"
                    tree.report("fixture-mapping", fixture.document, entry.path, message)
            used = [mapping.row_of(entry) for entry in entries]
            gone = (
                name for name, row in mapping.rows.items() if "digest" in row and row not in used
            )
            for name in gone if entries else ():
                message = f'stationcheck maps cases to "{name}" of {vector}, which is gone'
                tree.report("fixture-mapping", fixture.document, entries[0].path[:1], message)
