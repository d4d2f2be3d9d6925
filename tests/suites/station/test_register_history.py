"""The checker that needs no search, against one that tries every order."""

from collections import Counter
from dataclasses import replace
from random import Random

from stationcheck.suites.station.model.account_data.history import Flaw
from support.histories import Operation, Outcome, find_violation


def step(op, state):
    """The register after the operation, or None if it cannot have had this answer there."""
    revision = state[0]
    if op.outcome in (Outcome.READ, Outcome.CONFLICT):
        return state if (op.revision, op.seen) == state and op.expecting != revision else None
    return (revision + 1, op.written) if op.expecting == revision else None


def by_brute_force(pending, states=None):
    states = states or {}
    answered = [op for op in pending if op.outcome is not Outcome.UNKNOWN]
    if not answered:
        return True
    first_end = min(op.end for op in answered)
    return any(
        by_brute_force([other for other in pending if other is not op], states | {op.key: after})
        for op in pending
        if op.start <= first_end and (after := step(op, states.get(op.key, (0, None))))
    )


def true_history(random):
    """Of a real register, with whole-number times so that intervals often touch."""
    states, history, spread = {}, [], random.choice((1, 3, 8))
    for moment in range(0, 2 * random.randint(1, 8), 2):
        key = random.choice("aaab")
        revision, value = states.get(key, (0, None))
        times = (moment - random.randint(0, spread), moment + random.randint(0, spread))
        expecting = max(revision + random.choice((0, 0, 0, -1, 1)), 0)
        written, is_lost = random.choice((moment + 1, moment + 1, None)), random.random() < 0.25
        if random.random() < 0.35:
            history.append(Operation(key, Outcome.READ, *times, revision=revision, seen=value))
        elif is_lost or expecting == revision:
            outcome = Outcome.UNKNOWN if is_lost else Outcome.ACCEPTED
            start = times[0] - 6 * is_lost * random.randint(0, 1)
            history.append(
                Operation(
                    key, outcome, start, start + 1 if is_lost else times[1], expecting, written
                )
            )
            if expecting == revision and (not is_lost or random.random() < 0.6):
                states[key] = (revision + 1, written)
        else:
            history.append(
                Operation(key, Outcome.CONFLICT, *times, expecting, written, revision, value)
            )
    return history


def spoilt(history, random):
    index, shift = random.randrange(len(history)), random.choice((-9, -5, -2, 2, 5, 9))
    op, by = history[index], random.choice((-1, 1))
    edits = [replace(op, start=op.start + shift, end=op.end + shift)] * 3
    if op.revision is not None:
        other = random.choice(history)
        edits += [replace(op, revision=max(op.revision + by, 0)), replace(op, seen=other.written)]
    if op.expecting is not None:
        edits += [replace(op, expecting=max(op.expecting + by, 0))]
        edits += [replace(op, outcome=Outcome.ACCEPTED, revision=None, seen=None)]
    return [
        *history[:index],
        *random.choice([[edit] for edit in edits] + [[]]),
        *history[index + 1 :],
    ]


def test_it_agrees_with_brute_force_on_thousands_of_histories():
    random, flaws = Random(1), Counter()
    for _ in range(20_000):
        history = true_history(random)
        assert find_violation(history) is None, history
        for _ in range(random.randint(1, 2)):
            history = spoilt(history, random) or history
        random.shuffle(history)
        violation = find_violation(history)
        is_needless = any(op.expecting == op.revision is not None for op in history)
        assert (violation is None and not is_needless) == by_brute_force(history), history
        flaws[violation and violation.flaw] += 1
        assert not violation or 1 <= len(violation.witnesses) <= 2
    assert min(flaws[kind] for kind in (None, *Flaw)) > 50, flaws
    assert 5000 < flaws[None] < 15_000, flaws


def test_an_absurd_revision_is_refused_at_once():
    read = Operation("a", Outcome.READ, 0, 1, revision=2**53, seen="x")
    assert find_violation([read]).flaw is Flaw.NO_WRITER
