"""The experiment in section 4 of the counterfactual evaluation paper, for `cfe-guard bench`."""

from cfe_guard._bench._datasets import DATASETS, Question, find_files, load, sample
from cfe_guard._bench._experiment import Experiment
from cfe_guard._bench._items import Item, load_items
from cfe_guard._bench._tables import PUBLISHED, nearest_model, tables
from cfe_guard._bench._writer import Writer
