"""What a judge is, and what one run of it gives."""

from cfe_guard._judging._asking import ask
from cfe_guard._judging._functions import (
    Function,
    FunctionCall,
    FunctionJudge,
    Returned,
    current_call,
    fill,
    harden,
    traits_of,
)
from cfe_guard._judging._hardened import Hardened
from cfe_guard._judging._judge import Call, Judge, Traits, Wrapper
from cfe_guard._judging._run import (
    EMPTY,
    Exchange,
    Run,
    last_replies,
    open_failures,
    raise_outage,
    why_not_whole,
)
from cfe_guard._judging._stored import Stored
