"""JUnit XML. It is red exactly when the run does not exit 0."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from stationcheck.engine.verdicts.records import CaseRecord, Verdict
from stationcheck.engine.verdicts.run_record import Run
from stationcheck.errors import printable
from stationcheck.report import analysis
from stationcheck.report.case_status import case_status, partial_pass_line
from stationcheck.report.rerun import rerun_command


def junit_xml(run: Run) -> str:
    root = Element("testsuites", name=printable(f"stationcheck {run.suite}"))
    _add_whole_run(_add_suite(root, run, "run"), run)
    vectors: dict[str, Element] = {}
    for record in run.judgement.cases:
        if record.vector not in vectors:
            vectors[record.vector] = _add_suite(root, run, record.vector)
        _add_case(vectors[record.vector], run, record)
    for element in (*root, root):
        cases = list(element.iter("testcase"))
        element.set("tests", str(len(cases)))
        for attribute, tag in (
            ("failures", "failure"),
            ("errors", "error"),
            ("skipped", "skipped"),
        ):
            element.set(attribute, str(sum(case.find(tag) is not None for case in cases)))
        element.set("time", f"{sum(float(case.attrib['time']) for case in cases):.3f}")
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _add_suite(root: Element, run: Run, name: str) -> Element:
    started = run.started_at.replace(tzinfo=None).isoformat(timespec="seconds")
    return SubElement(root, "testsuite", name=printable(f"{run.suite}.{name}"), timestamp=started)


def _add_test(suite: Element, name: str, seconds: float = 0) -> Element:
    classname, time = suite.attrib["name"], f"{seconds:.3f}"
    return SubElement(suite, "testcase", classname=classname, name=printable(name), time=time)


def _add_case(suite: Element, run: Run, record: CaseRecord) -> None:
    status = case_status(record, run.scope, rerun_command(run, record.id))
    test = _add_test(suite, record.id, record.seconds)
    if status.is_red:
        tag = "failure" if status.verdict in (Verdict.FAIL, Verdict.WARN) else "error"
        SubElement(test, tag, type=status.verdict, message=status.headline).text = status.details
        return
    if status.known or status.is_skipped:
        why = f"known {status.verdict}: {status.known}" if status.known else status.headline
        SubElement(test, "skipped", message=why)
    if status.details:
        SubElement(test, "system-out").text = status.details


def _add_whole_run(suite: Element, run: Run) -> None:
    """For what belongs to no case."""
    properties = SubElement(suite, "properties")
    for name, value in analysis.facts(run).items():
        SubElement(properties, "property", name=name.lower(), value=printable(value))
    for judged in run.judgement.vectors:
        name = printable(f"vector {judged.vector.id}")
        SubElement(properties, "property", name=name, value=judged.verdict)
    test = _add_test(suite, "completed")
    if trouble := analysis.whole_run_trouble(run):
        SubElement(test, "error", type="incomplete", message=printable(trouble))
    summary = [analysis.tally_text(run.judgement.clauses), *analysis.remarks(run)]
    summary += [partial_pass_line(judged.clause) for judged in analysis.partial_passes(run)]
    SubElement(test, "system-out").text = "\n".join(map(printable, summary))
    if run.known:
        test = _add_test(suite, "known failures are current")
        if stale := list(map(printable, analysis.stale_entries(run))):
            SubElement(test, "failure", type="stale", message=stale[0]).text = "\n".join(stale)
