"""The experiment in section 4 of the counterfactual evaluation paper, for `cfe-guard bench`."""

from cfe_guard._bench._datasets import DATASETS, Question, find_files, load, sample
from cfe_guard._bench._experiment import Experiment, Tally
from cfe_guard._bench._items import Item, load_items, save_items
from cfe_guard._bench._published import PUBLISHED, nearest_model
from cfe_guard._bench._report import as_json, notes, tables
from cfe_guard._bench._writer import Writer

__all__ = [
    "DATASETS",
    "PUBLISHED",
    "Experiment",
    "Item",
    "Question",
    "Tally",
    "Writer",
    "as_json",
    "find_files",
    "load",
    "load_items",
    "nearest_model",
    "notes",
    "sample",
    "save_items",
    "tables",
]
