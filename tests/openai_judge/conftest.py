import pytest

from openai_judge.server import Server


@pytest.fixture(autouse=True)
def _no_account(monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "OPENAI_ADMIN_KEY"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def server():
    with Server() as running:
        yield running


@pytest.fixture
def no_pause(monkeypatch):
    monkeypatch.setattr("cfe_guard.openai._chat._FIRST_PAUSE", 0)
