"""The station suite's strategies for `explore`."""

from functools import partial

from stationcheck.arkret.registry import Registry
from stationcheck.engine.authoring.suite import Strategy
from stationcheck.suites.station.explore.crashes import play_crash
from stationcheck.suites.station.explore.races import play_loss, play_race
from stationcheck.suites.station.explore.sequences import play_sequences


def strategies(registry: Registry) -> dict[str, Strategy]:
    every = (
        Strategy(
            "sequences",
            "Generated steps by several devices, held to the model.",
            "AD-5.1-3",
            partial(play_sequences, registry),
        ),
        Strategy(
            "races",
            "Many devices on a few keys at once: one order explains all, and subscribers converge.",
            "AD-5.1-13",
            play_race,
        ),
        Strategy(
            "losses",
            "Many write while others read and acknowledge, and nothing is passed over.",
            "CS-7-1",
            play_loss,
            needs=frozenset({"stream"}),
        ),
        Strategy(
            "upheavals",
            "Generated steps, with a restart, a kill or a clock jump among them.",
            "AD-5.1-3",
            partial(play_sequences, registry, shaken=True),
            needs=frozenset({"restart"}),
        ),
        Strategy(
            "crashes",
            "SIGKILL under load loses nothing that was acknowledged, and splits no draft's write.",
            "AD-5.1-4",
            play_crash,
            needs=frozenset({"kill"}),
        ),
    )
    return {strategy.name: strategy for strategy in every}
