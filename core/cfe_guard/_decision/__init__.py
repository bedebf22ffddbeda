"""The decision table, its checks, and `Guard`."""

from cfe_guard._decision._batches import evaluate_batch
from cfe_guard._decision._guard import Guard

__all__ = ["Guard", "evaluate_batch"]
