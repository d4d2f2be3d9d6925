"""The MLS extra, for the tests that take it."""

import pytest

from stationcheck.arkret.mls import extra

needs_mls = pytest.mark.skipif(bool(extra.lack()), reason=str(extra.lack()))
