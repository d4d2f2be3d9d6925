import pytest

from support import backends


@pytest.fixture(scope="module")
def new_database():
    with backends.postgresql() as make:
        yield make


@pytest.fixture(scope="module")
def redis_url():
    with backends.redis() as url:
        yield url


@pytest.fixture(scope="module")
def new_bucket():
    with backends.s3() as make:
        yield make
