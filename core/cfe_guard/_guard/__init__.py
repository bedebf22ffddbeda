"""`Guard`, and how what its checks found becomes a result and an output."""

from cfe_guard._guard._decision import Decision
from cfe_guard._guard._guard import Guard, adecide, decide, deciding
