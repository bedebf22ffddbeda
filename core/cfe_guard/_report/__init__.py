"""The second half of every command: graded samples, their summary, and text, JSON or a page."""

from cfe_guard._report._checked import WRITERS, summary_as_json
from cfe_guard._report._comparison import Comparison
from cfe_guard._report._display import counted, grid, listed, one_line, table, visible
from cfe_guard._report._evidence import evidence_of
from cfe_guard._report._headline import Headline
from cfe_guard._report._pages import render_page, to_html
from cfe_guard._report._rates import Rate
from cfe_guard._report._runs import EvalRun
from cfe_guard._report._summary import Spend, Summary
from cfe_guard._report._tables import answered, run_tables, tables
