"""The guard for a reward function of TRL, verl or verifiers. See `docs/reward.md`."""

from cfe_guard.reward._guard import guard

__all__ = ["guard"]
