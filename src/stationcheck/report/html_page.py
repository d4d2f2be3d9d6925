"""One HTML file that needs no network, and shows everything without its script, too."""

import base64
import hashlib
import json
from functools import cache
from importlib.resources import files
from itertools import count
from urllib.parse import quote

import jinja2
from markupsafe import Markup

from stationcheck.engine.verdicts.judge import ClauseVerdict, case_ids
from stationcheck.engine.verdicts.records import (
    IN_HEADER,
    IN_REQUEST,
    IN_REQUEST_HEADER,
    STATUS,
    TARGET,
    URL,
    Exchange,
    Result,
    Screenshot,
    Span,
    Timeline,
    Verdict,
)
from stationcheck.engine.verdicts.run_record import Run
from stationcheck.errors import printable
from stationcheck.report import analysis, extent, official, wording
from stationcheck.report.bodies import request_outline
from stationcheck.report.files import HAR
from stationcheck.report.groups import groups_of
from stationcheck.report.marking import Look, Piece, laid_out, place_in, short_url, spot_of
from stationcheck.report.rerun import rerun_command

_IN_A_LINK = "/:[]="
_LOOKS = {
    Look.PLAIN: Markup("{}"),
    Look.OFFENDING: Markup("<mark>{}</mark>"),
    Look.GAP: Markup('<span class="gap">{}</span>'),
}
_GLYPHS = dict(zip(analysis.STANDINGS, "✓✕≈!△–?", strict=True))  # noqa: RUF001
_GLYPHS[analysis.PARTIAL_PASS] = _GLYPHS["partial"] = "◐"


@cache
def page_template(name: str = "report.html.jinja") -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        # Markup is escaped by Jinja. Controls, which it would let through, are spelt out here.
        finalize=lambda value: value if isinstance(value, Markup) else printable(str(value)),
    )
    environment.filters |= {
        "standing": analysis.standing,
        "label": analysis.label,
        "first_upper": lambda s: s[:1].upper() + s[1:],
        "slug": lambda s: s.replace(" ", "-"),
    }
    environment.tests["named"] = lambda name, other: name.lower() == other.lower()
    environment.tests["exchange"] = lambda evidence: isinstance(evidence, Exchange)
    environment.tests["timeline"] = lambda evidence: isinstance(evidence, Timeline)
    environment.tests["screenshot"] = lambda evidence: isinstance(evidence, Screenshot)
    return environment.from_string(asset(name))


def html_report(run: Run) -> str:
    style, script = asset("report.css"), asset("report.js")
    sources = f"style-src {hash_of(style)}; script-src {hash_of(script)}"
    policy = f"default-src 'none'; img-src data:; {sources}"
    groups = groups_of(run)
    failures = {each.judged.clause.id: each for group in groups for each in group}
    ranks = {clause: rank for rank, clause in enumerate(failures)}
    return page_template().render(
        run=run,
        analysis=analysis,
        extent=extent,
        groups=groups,
        failures=failures,
        anchor=_anchor,
        place_in=place_in,
        spot_of=spot_of,
        official=official,
        count=wording.count,
        FOR_A_PERSON=wording.FOR_A_PERSON,
        case_ids=case_ids,
        clauses=sorted(
            run.judgement.clauses, key=lambda c: (_urgency(c), ranks.get(c.clause.id, len(ranks)))
        ),
        cases={record.id: record for record in run.judgement.cases},
        levels=sorted({judged.clause.level for judged in run.judgement.clauses}),
        describe=json.dumps(run.describe, ensure_ascii=False) if run.describe else "",
        first_showing=_FirstShowing(),
        body=_body,
        url=lambda url: _markup(short_url(printable(url))),
        bars=_bars,
        outline=request_outline,
        rerun=lambda case_id: rerun_command(run, case_id),
        glyphs=_GLYPHS,
        STATUS=STATUS,
        URL=URL,
        IN_REQUEST=IN_REQUEST,
        IN_HEADER=IN_HEADER,
        IN_REQUEST_HEADER=IN_REQUEST_HEADER,
        HAR=HAR,
        TARGET=TARGET,
        policy=policy,
        style=Markup(style),
        script=Markup(script),
    )


class _FirstShowing:
    """One answer can stand behind many results. The page holds its exchanges once."""

    def __init__(self) -> None:
        self._anchors: dict[tuple[object, ...], str] = {}
        self._numbers = count(1)

    def __call__(self, result: Result) -> tuple[str, bool]:
        key = (result.evidence, result.offending)
        is_first = key not in self._anchors
        if is_first:
            self._anchors[key] = f"evidence-{next(self._numbers)}"
        return self._anchors[key], is_first


def _urgency(judged: ClauseVerdict) -> int:
    if gating := {result.verdict for _, result in judged.gating}:
        return 0 if gating & {Verdict.FAIL, Verdict.WARN} else 1
    return 2 if judged.known or judged.verdict is Verdict.WARN else 3


def _anchor(clause: str, case_id: str, number: int = 0) -> str:
    """It needs no escape in a link, and is the same in every run."""
    return quote(f"{clause}/{case_id}" + (f"/{number + 1}" if number else ""), safe=_IN_A_LINK)


def _body(text: str, offending: str | None = None) -> Markup:
    return _markup(laid_out(text, offending))


def _markup(pieces: list[Piece]) -> Markup:
    return Markup().join(_LOOKS[look].format(text) for text, look in pieces)


def _bars(timeline: Timeline) -> list[tuple[Span, str, str]]:
    """Each span with its left edge and its width, as shares of the drawing."""
    ends = [span.end_ms or span.start_ms for span in timeline.spans]
    first = min(span.start_ms for span in timeline.spans)
    whole = max(max(ends) - first, 0.001)
    lefts = [min((span.start_ms - first) / whole, 0.99) for span in timeline.spans]
    rights = [
        1 if span.end_ms is None else (span.end_ms - first) / whole for span in timeline.spans
    ]
    return [
        (span, f"{left:.2%}", f"{max(right - left, 0.005):.2%}")
        for span, left, right in zip(timeline.spans, lefts, rights, strict=True)
    ]


def asset(name: str) -> str:
    return files("stationcheck.report").joinpath("page", name).read_text(encoding="utf-8")


def hash_of(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
