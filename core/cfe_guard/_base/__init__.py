"""What every other package needs: text, errors, digests, and the sync and async driver."""

from cfe_guard._base._digests import digest
from cfe_guard._base._effects import (
    Effect,
    Steps,
    Work,
    adrive,
    as_function,
    call_method,
    drive,
    user_call,
)
from cfe_guard._base._errors import (
    BudgetExceeded,
    GuardError,
    GuardWarning,
    JudgeError,
    MissingExtraError,
    ProviderError,
    error_summary,
    needs_extra,
    status_of,
)
from cfe_guard._base._loop import submit
from cfe_guard._base._markers import CHAT_TOKEN, FLAG_EMOJI, defang
from cfe_guard._base._nested import map_text
from cfe_guard._base._text import (
    NUMBER_WORDS,
    QUESTION_WORDS,
    STOP_WORDS,
    UNSPACED,
    Text,
    encodable,
    excerpt,
    fold,
    wordset,
)
