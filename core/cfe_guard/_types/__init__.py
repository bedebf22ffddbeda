"""What users see and store: cases, grades, scales, results and options."""

from cfe_guard._types._case import (
    PASS_MARK,
    Case,
    Item,
    Judgement,
    Reply,
    ToolCall,
    Turn,
    as_outcome,
    field_sizes,
    final_reply,
    is_bool,
)
from cfe_guard._types._grades import (
    CannotWithhold,
    Cost,
    Grade,
    Outcome,
    UnknownScale,
    Unreadable,
    host_score,
)
from cfe_guard._types._options import (
    Consensus,
    Counterfactual,
    DecoyKind,
    Kind,
    Options,
    Settings,
    settle,
)
from cfe_guard._types._prompt import Checker, Prompt
from cfe_guard._types._randomness import draws_for, fresh_nonce, nonce_for
from cfe_guard._types._records import fields_of, with_fields
from cfe_guard._types._result import Cause, Evidence, Result, Signal, Status, Step, Trial, Verdict
from cfe_guard._types._saved import SavedRun, SavedSample
from cfe_guard._types._scale import UNSET, Scale, Unset, is_missing
