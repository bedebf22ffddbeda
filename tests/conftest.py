import gc
import os

import pytest

os.environ["DEEPEVAL_TELEMETRY_OPT_OUT"] = "1"
os.environ["LANGSMITH_TRACING"] = "false"
os.environ["HF_HUB_OFFLINE"] = "1"
os.environ.pop("CFE_GUARD_SECRET", None)


@pytest.fixture
def no_collection():
    """For tests that time code: with the hosts imported, a full collection is a long pause."""
    gc.disable()
    yield
    gc.enable()
