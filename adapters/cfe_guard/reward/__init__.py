"""The guard for a reward function in TRL's convention. See `docs/reward.md`."""

from cfe_guard.reward._guard import guard

__all__ = ["guard"]
