"""The inputs and the result for `coc-scaffold verify`.

The kernel takes one table of every rank's tokens for every expert, in place of the pattern's two tables.
"""

import numpy as np


def inputs(ranks):
    table = np.stack([rank["local_tokens"] for rank in ranks])
    return [{"token_table": table} for _ in ranks]


def reference(ranks):
    """The pattern gives d."""
    return [{} for _ in ranks]
