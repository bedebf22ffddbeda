"""The one reader for users' files: JSON Lines, JSON, CSV, TSV, Parquet and xlsx."""

from cfe_guard._files._columns import FIELDS
from cfe_guard._files._errors import InputError
from cfe_guard._files._formats import read_objects, read_records
from cfe_guard._files._rows import Row, read_rows, rows_of
from cfe_guard._files._values import yes_or_no
