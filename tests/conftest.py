import os
import signal
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings

from tests.support.box import Box, clean_environment
from tests.support.network import isolate

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_configure():
    isolate()
    # A background job ignores Ctrl-C, and so would every program that a test starts.
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def tmp_path(tmp_path_factory):
    """Without the test's name: Claude Code's sandbox makes sockets here, whose paths are short."""
    return tmp_path_factory.mktemp("t")


@pytest.fixture(autouse=True)
def environment(tmp_path):
    """Every test starts from a clean environment and a scratch home."""
    clean = clean_environment(tmp_path.resolve() / "home")
    with mock.patch.dict(os.environ, clean, clear=True):
        os.environ["PYTEST_CURRENT_TEST"] = ""  # pytest removes it after each test
        yield clean


@pytest.fixture
def box(environment):
    """A real repository with one commit."""
    box = Box(f"{environment['HOME']}/app", environment)
    box.write("README.md", "An app.\n")
    box.git("init", "-q")
    box.commit("Start")
    return box
