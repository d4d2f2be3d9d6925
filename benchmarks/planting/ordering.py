"""Puts first the cases that are likeliest to catch a fault, and cheapest."""

from collections import Counter

_LEAST_SECONDS = 0.05  # below this, a difference in time is noise


def likeliest_first(fault, cases, reach, killers):
    """All of `cases` that reach the fault. `killers` has a fault and a case for each catch."""
    reaching = reach.cases_reaching(fault)
    nearby = [(other, case) for other, case in killers if other.module == fault.module]
    in_module = Counter(case for _, case in nearby)
    in_function = Counter(case for other, case in nearby if other.scope == fault.scope)
    # Only a case that sets a guard off can miss it.
    in_branch = reach.cases_at(fault.module, [fault.branch_line])
    lines = {case: reach.by_case[case].get(fault.module, ()) for case in reaching}
    visitors = Counter(line for reached in lines.values() for line in reached)

    def promise(case):
        # A case that reaches lines of the module which few others do is about that module.
        rarity = sum(1 / visitors[line] for line in lines[case])
        return (1 + in_module[case]) * rarity / max(reach.seconds[case], _LEAST_SECONDS)

    ranked = [case for case in cases if case.id in reaching]
    ranked.sort(key=lambda case: (-in_function[case.id], -promise(case.id)))
    turns, turn_of = Counter(), {}
    for case in ranked:
        family = (case.family, case.id in in_branch)
        turn_of[case.id] = turns[family]
        turns[family] += 1
    return sorted(ranked, key=lambda case: (case.id not in in_branch, turn_of[case.id]))
