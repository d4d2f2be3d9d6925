"""Validates in this process."""

from stationcheck.spec.bundle import Spec
from stationcheck.validate.checking import Checker
from stationcheck.validate.choosing import choose_schema
from support.harness import write


def findings(folder, schema, name, content, *, canonical=False, references=(), formats=True):
    file = write(folder, "schema.json", schema)
    chosen = choose_schema(str(file), references, Spec, formats=formats)
    return list(Checker(chosen, canonical, None).check_all([str(write(folder, name, content))]))


def places(found):
    return [(finding.rule, finding.line, finding.column) for finding in found]
