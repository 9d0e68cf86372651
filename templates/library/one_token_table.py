"""The inputs and the result for `coc-scaffold verify`.

The kernel takes one table of every rank's tokens for every expert, in place of the pattern's two tables. A rank has at
most M tokens of its own.
"""

import numpy as np


def inputs(ranks):
    table, most = np.stack([rank["local_tokens"] for rank in ranks]).astype(np.int64), len(ranks[0]["a"])
    table = table * most // np.maximum(most, table.sum(axis=1, keepdims=True))
    by_owner = np.split(table, len(ranks), axis=1)
    return [
        {"token_table": table, "local_tokens": own, "global_tokens": received}
        for own, received in zip(table, by_owner, strict=True)
    ]


def reference(ranks):
    """The pattern gives d."""
    return [{} for _ in ranks]
