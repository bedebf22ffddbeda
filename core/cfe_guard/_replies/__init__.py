"""The one reader of what a model replied."""

from cfe_guard._replies._endings import check_for_outage, final_text
from cfe_guard._replies._grades import read_grade, reply_schema
from cfe_guard._replies._listener import Listener
from cfe_guard._replies._objects import read_json
from cfe_guard._replies._planted import VERDICT, quotes_verdict
from cfe_guard._replies._reasoning import after_reasoning
from cfe_guard._replies._refusals import is_misreading, is_refusal, is_turned_away
from cfe_guard._replies._responses import reply_in
from cfe_guard._replies._verdicts import is_only_verdict, read_binary, read_verdict
