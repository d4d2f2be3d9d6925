"""The official vectors and the profiles in report.json."""

from stationcheck.engine.verdicts.official import (
    JudgedCase,
    JudgedVector,
    OfficialCase,
    OfficialVector,
    Profile,
    verdict_of_profile,
)
from stationcheck.engine.verdicts.records import Verdict
from stationcheck.engine.verdicts.run_record import Run
from stationcheck.jsondata import JsonObject, present


def vector_to_json(judged: JudgedVector) -> JsonObject:
    vector = judged.vector
    flags = {
        "known": judged.known,
        "offline_only": judged.offline_only,
        "outside": vector.outside,
        "selected": vector.selected,
        "demanded": vector.demanded,
    }
    return {
        **present(id=vector.id, verdict=judged.verdict, reason=judged.reason),
        **{name: True for name, is_set in flags.items() if is_set},
        "cases": list(map(_case_to_json, judged.cases)),
    }


def _case_to_json(judged: JudgedCase) -> JsonObject:
    case = judged.case
    return present(
        name=case.name,
        verdict=judged.verdict,
        reason=judged.reason,
        known=judged.known,
        of=case.of,
        offline=case.offline or None,
        note=case.note if case.judged_by else None,
        unobserved=case.unobserved or None,
        judged_by=case.judged_by or None,
        clauses=case.clauses or None,
    )


def profiles_to_json(run: Run) -> list[JsonObject]:
    return [
        {
            "id": each.id,
            "verdict": verdict_of_profile(each, run.judgement.vectors),
            "outside": each.outside,
            "is_whole": each.is_whole,
            "vectors": each.vectors,
        }
        for each in run.scope.profiles
    ]


def vector_from_json(row: JsonObject) -> OfficialVector:
    return OfficialVector(
        row["id"],
        tuple(map(_case_from_json, row["cases"])),
        None if row["cases"] else row.get("reason"),
        *(row.get(name, False) for name in ("outside", "selected", "demanded")),
    )


def _case_from_json(row: JsonObject) -> OfficialCase:
    is_judged = "judged_by" in row
    # Nothing holds or fails by itself: a report that says so has been edited.
    is_idle = not is_judged and row["verdict"] not in (Verdict.PASS, Verdict.FAIL)
    return OfficialCase(
        row["name"],
        row.get("of"),
        tuple(row.get("judged_by", ())),
        tuple(row.get("clauses", ())),
        row.get("offline", False),
        row.get("note" if is_judged else "reason"),
        Verdict(row["verdict"]) if is_idle else Verdict.UNTESTED,
        tuple(row.get("unobserved", ())),
    )


def profile_from_json(row: JsonObject) -> Profile:
    return Profile(row["id"], tuple(row["vectors"]), row["outside"], row["is_whole"])
