"""Tries faults one after another, each in a fork of one warm process."""

from functools import partial

from planting.line_reach import cached_reach
from planting.ordering import likeliest_first
from planting.patching import Patcher
from planting.stage import Stage
from planting.trial import try_cases
from planting.workers import in_forks
from stationcheck.engine.settings import DEFAULT_TIMEOUT


def sweep(suite_name, due, faults, results, *, seed, jobs, timeout):
    """Tries those of `faults` that are `due`, and adds to `results`."""
    stage = Stage(suite_name, seed)
    reach = cached_reach(stage, results.file.with_suffix(".reach.json"), results.source)
    _warm_up(stage, reach)
    patcher = Patcher(suite_name)

    def trial(fault, cases):
        if not cases:
            return {"outcome": "unreached", "played": 0, "reaching": 0}
        patcher.plant(fault)
        return {**try_cases(stage, cases, timeout), "reaching": len(cases)}

    def tasks():
        for fault in due:
            caught = (each for each in faults if results.outcome_of(each) == "failed")
            killers = [(each, results.by_id[each.id]["case"]) for each in caught]
            cases = likeliest_first(fault, stage.cases, reach, killers)
            yield fault.id, partial(trial, fault, cases)

    for number, (fault_id, result, cpu) in enumerate(in_forks(tasks(), jobs), 1):
        results.add(fault_id, {**result, "cpu_seconds": round(cpu, 2), "seed": seed})
        played = f"{result['played']:3} of {result['reaching']:3} cases {cpu:5.1f} s"
        print(f"{number:3}/{len(due)} {result['outcome']:<9} {played}  {fault_id:.90}", flush=True)


def _warm_up(stage, reach):
    """The judge compiles schemas and imports modules as it needs them. The forks inherit those."""
    dearest_first = sorted(stage.cases, key=lambda case: -reach.seconds[case.id])
    cases = list({case.vector: case for case in dearest_first}.values())
    stage.play(lambda scheduler: scheduler.run_all(cases, 4, lambda _: None), DEFAULT_TIMEOUT)
