"""Runs a reference in a fork of this process, and gives a scheduler that plays cases on it."""

import asyncio
import gc
import logging
import os
import signal
import socket
import tempfile
from contextlib import AsyncExitStack, contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path

from stationcheck.engine.authoring.installed import SUITES
from stationcheck.engine.commands.contact import Contact
from stationcheck.engine.commands.loading import load_suite
from stationcheck.engine.commands.schedule import Scheduler
from stationcheck.engine.hosting.serving import ServeOptions, serve
from stationcheck.engine.processes.driver import Launcher
from stationcheck.engine.processes.forking import Forked, serve_forks
from stationcheck.engine.settings import Settings
from stationcheck.engine.tasks.waiting import deadline
from stationcheck.engine.verdicts.endings import Inconclusive

# A fault may loop for ever. This is CPU time, so a busy machine does not use it up.
_MOST_SPIN_SECONDS = 3


class Stage:
    def __init__(self, suite_name, seed):
        """Does once what every fork would otherwise do for itself."""
        self.suite, self.seed = load_suite(suite_name, None), seed
        # A reference cannot kill itself.
        self.cases = [case for case in self.suite.cases if "kill" not in case.needs]
        if not self.suite.judges_a_server:
            self._driver = import_module(self.suite.reach.reference_module).prepare([])
            return
        entry = SUITES[suite_name]
        self._build_app = entry.build_app
        self._options = ServeOptions(
            spec=self.suite.spec,
            host="127.0.0.1",
            port=0,
            public_url=None,
            database=None,
            mutants=(),
            variation=None,
            control_token=None,
            suite_options={table.name: {} for table in entry.serve_tables},
        )
        with tempfile.TemporaryDirectory() as folder:
            self._build_app(self._options, Path(folder, "reference.db"))
        gc.collect()  # closes its database, which must not cross a fork

    def play(self, drive, timeout, in_reference=lambda: None):
        """Awaits `drive(scheduler)` on a new reference. Raises Unjudged if that is gone."""
        with tempfile.TemporaryDirectory() as folder, self._forked(folder, in_reference) as channel:
            asyncio.run(self._play(channel, drive, timeout))

    async def _play(self, channel, drive, timeout):
        suite, url = self.suite, None
        if suite.judges_a_server:
            url = channel.recv(256).decode()
            if not url:
                raise Inconclusive("the reference did not start")
        elif not channel.recv(1):
            raise Inconclusive("the reference did not start")
        contact = Contact(suite, Settings(self.seed, url=url, at_reference=True, timeout=timeout))
        async with AsyncExitStack() as stack:
            if url:
                way = [await stack.enter_async_context(contact.open())]
            else:
                way = [Launcher(partial(Forked, channel), contact.secrets, timeout), frozenset()]
            async with deadline(timeout):
                target = await suite.reach.open_target(*way)
            await drive(Scheduler(suite, target, contact.secrets, self.seed, timeout))

    @contextmanager
    def _forked(self, folder, in_reference):
        ours, theirs = socket.socketpair()
        if not (pid := os.fork()):
            try:
                ours.close()
                tempfile.tempdir = folder
                logging.disable()  # or each 500 would cost a traceback
                in_reference()
                if self.suite.judges_a_server:
                    _limit_spinning()
                    asyncio.run(self._serve(theirs))
                else:
                    serve_forks(theirs, self._drive)
            finally:
                os._exit(0)
        theirs.close()
        try:
            yield ours
        finally:
            ours.close()  # the drivers' parent then ends them, and itself
            if self.suite.judges_a_server:
                os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)

    async def _serve(self, channel):
        loop = asyncio.get_running_loop()

        def beat():
            _limit_spinning()
            loop.call_later(0.5, beat)

        def announce(url):
            channel.sendall(url.encode())
            loop.add_reader(channel, os._exit, 0)  # it must not outlive a judge that was killed

        beat()
        await serve(self._build_app, self._options, announce, asyncio.Event())

    def _drive(self):
        _limit_spinning()
        self._driver()


def _limit_spinning():
    """The signal ends the process, unless this is called again in time."""
    signal.setitimer(signal.ITIMER_VIRTUAL, _MOST_SPIN_SECONDS)
