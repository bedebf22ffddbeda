"""Fences round untrusted text, with a notice before it and a reminder after it."""

from cfe_guard._hardening._fences import NOTICE, REMINDER, Fence, without_hardening
from cfe_guard._hardening._hardening import Hardening
