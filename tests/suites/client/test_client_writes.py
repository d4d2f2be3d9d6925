"""The reference client loses no write that the Station has accepted."""

import json
import shutil
from contextlib import closing, suppress
from itertools import count
from random import Random

import pytest

from stationcheck.arkret import client as library
from stationcheck.arkret.client import ClientError, Unreachable
from stationcheck.arkret.registry import Op
from support.client_world import Crash, World, raising, setting
from support.harness import CHECKOUT

BO, KEY = "ak:did_core:web:bo.example", "ak.client.ui_state"
OLD, NEW, NEWEST = (bytes([number]) * 32 for number in (1, 2, 3))
STORED = CHECKOUT / "tests/stored/format-1"


@pytest.fixture
def world(tmp_path):
    with closing(World(tmp_path)) as world:
        yield world
        assert world.cues == []


@pytest.fixture
def laptop(world):
    laptop = world.device("laptop", OLD)
    laptop.edit_contact(BO, setting(name="Bo", city="Oslo"))
    return laptop


@pytest.fixture
def phone(world, laptop):
    return world.device("phone", NEW, OLD)


def settled(world, client):
    client.rotate([BO])
    assert len(world.live) == 1
    return client.contact(BO)


@pytest.mark.parametrize("mover", ["phone", "tablet"])
def test_an_edit_under_the_old_key_after_a_rotation_is_kept(world, laptop, phone, mover):
    phone.rotate([BO])
    laptop.edit_contact(BO, setting(city="Rome", pet="cat"))
    client = world.device(mover, NEW, OLD)
    client.edit_contact(BO, setting(age=3))
    assert client.contact(BO) == {"name": "Bo", "city": "Rome", "pet": "cat", "age": 3}
    assert len(world.live) == 1


@pytest.mark.parametrize("crash", [None, ("after", Op.REPLACE), ("before", Op.DELETE)])
@pytest.mark.parametrize("moment", ["before", "after"])
def test_an_edit_that_races_the_copy_is_kept_whole(world, laptop, phone, moment, crash):
    def edit():
        laptop.edit_contact(BO, lambda note: {"city": note["city"] + " East"})

    world.once("phone", moment, Op.REPLACE, edit)
    if crash:
        world.once("phone", *crash, raising(Crash))
    with suppress(Crash):
        phone.rotate([BO])
    if world.cues:  # it died before the laptop's turn
        world.cues.pop()[1]()
    assert settled(world, world.device("phone", NEW, OLD)) == {"city": "Oslo East"}


@pytest.mark.parametrize("mover", ["phone", "tablet"])
def test_an_edit_after_a_crash_between_the_steps_is_kept(world, laptop, phone, mover):
    world.once("phone", "before", Op.DELETE, raising(Crash))
    with pytest.raises(Crash):
        phone.rotate([BO])
    laptop.edit_contact(BO, setting(city="Rome"))
    assert settled(world, world.device(mover, NEW, OLD)) == {"name": "Bo", "city": "Rome"}


@pytest.mark.parametrize("mover", ["phone", "tablet"])
def test_what_a_crash_left_under_the_old_key_undoes_no_edit(world, phone, mover):
    world.once("phone", "after", Op.REPLACE, raising(Crash))
    with pytest.raises(Crash):
        phone.rotate([BO])
    world.device("watch", NEW).edit_contact(BO, setting(city="Rome"))
    assert settled(world, world.device(mover, NEW, OLD)) == {"name": "Bo", "city": "Rome"}


def test_a_copy_that_never_arrived_does_not_count(world, phone):
    world.once("phone", "before", Op.REPLACE, raising(Unreachable))
    with pytest.raises(Unreachable):
        phone.rotate([BO])
    watch = world.device("watch", NEW)
    watch.edit_contact(BO, setting(pet="cat"))
    watch.edit_contact(BO, setting(age=3))
    assert settled(world, phone) == {"name": "Bo", "city": "Oslo", "pet": "cat", "age": 3}


def test_a_rival_that_creates_the_new_key_first_costs_no_member(world, phone):
    watch = world.device("watch", NEW)
    world.once("phone", "before", Op.REPLACE, lambda: watch.edit_contact(BO, setting(city="Rome")))
    assert settled(world, phone) == {"name": "Bo", "city": "Rome"}


def test_an_edit_under_the_old_key_outlasts_a_later_one_of_another_member(world, laptop, phone):
    phone.rotate([BO])
    world.once("phone", "before", Op.REPLACE, lambda: laptop.edit_contact(BO, setting(city="Rome")))
    phone.edit_contact(BO, setting(name="Bob"))
    assert settled(world, phone) == {"name": "Bob", "city": "Rome"}


def test_a_note_that_is_begun_anew_under_the_old_key_outlasts_a_deletion(world, laptop, phone):
    phone.edit_contact(BO, lambda _: library.DELETE)
    assert world.live == []
    laptop.edit_contact(BO, setting(pet="cat"))
    assert settled(world, phone) == {"pet": "cat"}


def test_a_deletion_under_the_old_key_before_the_move_stands(world, laptop, phone):
    laptop.edit_contact(BO, lambda _: library.DELETE)
    phone.rotate([BO])
    assert (phone.contact(BO), world.live) == (None, [])


def test_another_devices_tombstone_is_not_taken_for_a_deletion(world, phone):
    tablet = world.device("tablet", NEW, OLD)
    world.once("phone", "before", Op.DELETE, lambda: tablet.rotate([BO]))
    assert settled(world, phone) == {"name": "Bo", "city": "Oslo"}


def test_two_rotations_keep_the_edits_under_both_older_keys(world, laptop, phone):
    phone.edit_contact(BO, setting(name="Bob", city="Bern"))
    laptop.edit_contact(BO, setting(city="Rome"))
    tablet = world.device("tablet", NEWEST, NEW, OLD)
    assert settled(world, tablet) == {"name": "Bob", "city": "Rome"}


@pytest.mark.parametrize(
    ("first", "second", "merged"),
    [
        ({"tags": {"a": 1}}, {"tags": {"b": None}}, {"tags": {"a": 1, "b": None}}),
        ({"tags": {"a": 1}}, {"tags": {}, "more": {}}, {"tags": {"a": 1}, "more": {}}),
        ({"seen": 1}, {"seen": True}, {"seen": True}),
        ({"a": "text"}, {"a": {"b": 1}}, {"a": {"b": 1}}),
        ("text", ["other"], ["other"]),
    ],
)
def test_objects_are_merged_at_any_depth_and_all_else_is_replaced(world, first, second, merged):
    laptop, phone = world.device("laptop", OLD), world.device("phone", NEW, OLD)
    for value in (first, second):
        laptop.edit_contact(BO, lambda _, value=value: value)
        phone.rotate([BO])
    assert json.dumps(phone.contact(BO), sort_keys=True) == json.dumps(merged, sort_keys=True)


@pytest.mark.parametrize("seed", range(25))
def test_no_interleaving_of_edits_moves_and_crashes_loses_a_member(world, seed):
    random, numbers, accepted, busy = Random(seed), count(), {}, set()
    keyrings = {"a": [OLD], "b": [NEW, OLD], "c": [NEW, OLD], "d": [NEWEST, NEW, OLD]}
    clients = {name: world.device(name, *keys) for name, keys in keyrings.items()}

    def act():
        busy.add(name := random.choice(sorted(clients.keys() - busy)))
        edit = {f"m{next(numbers)}": name}
        with suppress(Crash, Unreachable):
            clients[name].edit_contact(BO, setting(**edit))
            accepted.update(edit)
        busy.remove(name)

    def meddle(*_):
        if (luck := random.random()) < 0.04:
            raise random.choice([Crash, Unreachable])
        if luck < 0.12 and len(busy) < 3:
            act()

    world.meddle = meddle
    for _ in range(15):
        act()
    world.meddle = lambda *_: None
    assert accepted
    assert accepted.items() <= settled(world, clients["d"]).items()


def test_devices_with_the_default_keyring_share_their_notes(world):
    world.device("phone").edit_contact(BO, setting(name="Bo"))
    laptop = world.device("laptop")
    laptop.edit_contact(BO, setting(city="Oslo"))
    assert laptop.contact(BO) == {"name": "Bo", "city": "Oslo"}
    assert settled(world, world.device("tablet", NEW)) == {"name": "Bo", "city": "Oslo"}


@pytest.mark.parametrize("keys", [[], [NEW]])
def test_the_key_in_a_database_of_format_1_keeps_its_notes(world, tmp_path, keys):
    shutil.copy(STORED / "client.db", tmp_path / "phone.db")
    world.rows |= json.loads((STORED / "client-station.json").read_text())
    phone, laptop = world.device("phone", *keys), world.device("laptop", *keys)
    assert phone.account_data()[KEY].value == {"theme": "dark"}
    assert phone.contact(BO) == {"note": "kept"}
    laptop.edit_contact(BO, setting(city="Oslo"))
    phone.rotate([BO])
    laptop.rotate([BO])
    assert phone.contact(BO) == laptop.contact(BO) == {"note": "kept", "city": "Oslo"}


@pytest.mark.parametrize(("call", "name"), [("edit", KEY), ("edit_contact", BO)])
def test_a_change_that_gives_none_raises_and_only_the_marker_deletes(world, call, name):
    edit = getattr(world.device("phone"), call)
    edit(name, setting(theme="dark"))
    with pytest.raises(ClientError, match="gave None"):
        edit(name, lambda value: value.update(theme="light"))
    with pytest.raises(ClientError, match="canonical JSON"):
        edit(name, setting(theme=library.DELETE))
    assert len(world.live) == 1
    assert (edit(name, lambda _: library.DELETE), world.live) == (2, [])


def test_what_a_move_remembers_is_encrypted(world, phone, tmp_path):
    assert settled(world, phone)["city"] == "Oslo"
    assert not any(b"Oslo" in file.read_bytes() for file in tmp_path.iterdir())


def test_only_its_owner_can_read_a_new_database(laptop, tmp_path):
    modes = {file.name: file.stat().st_mode & 0o777 for file in tmp_path.iterdir()}
    assert modes == {"laptop.db": 0o600, "laptop.db-wal": 0o600}
