"""Sizes past which input is refused. docs/reference/files.md lists them for users."""

MB = 2**20

CONFIG_BYTES = 1 * MB
CONFIG_DEPTH = 20
CONFIG_VALUES = 200_000  # with every alias expanded
CONFIG_EXPANDED_BYTES = 16 * MB
LINE_BYTES = 16 * MB
COLUMNS = 50_000
CLASSES = 20_000
DISTINCT_VALUES = 3 * CLASSES  # in a column of classes, before spellings are merged
RUNS = 1_000  # each repeat, and each file of a fold, counting as one
RUNS_WITHOUT_PREDICTIONS = 20_000
FOLDS = 100
TEST_SETS = 200
GATED_VALUES = 2_000  # of a slice column, beyond those that the page shows
CROSSED_SLICES = 500
PERIODS = 2_000
SLICED_PERIODS = 50_000  # the periods, times the slices
FORMULA_CHARACTERS = 2_000
FORMULA_TERMS = 300
FORMULA_BRACKETS = 12  # within one another
LOG_BYTES = 256 * MB
LOGGED_NUMBERS = 2_000  # names, in all runs together
LOGGED_VALUES = 2_000_000  # those names, times the runs
LOGO_BYTES = 200 * 1024
WORKBOOK_CELLS = 20_000_000

# A packed file may always grow to the first size, and by the ratio up to the second.
UNPACKED_FREE_BYTES = 256 * MB
UNPACKED_RATIO = 100
UNPACKED_BYTES = 2048 * MB
