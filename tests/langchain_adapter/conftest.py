import pytest

from langchain_adapter.smith import smith  # noqa: F401


def pytest_collection_modifyitems(items):
    """A gap in protection that a test doesn't expect fails it."""
    for item in items:
        if "langchain_adapter" in item.path.parts:
            strict = pytest.mark.filterwarnings("error::cfe_guard.GuardWarning")
            item.add_marker(strict, append=False)
