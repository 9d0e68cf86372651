"""What can be generated. Each fusion is one module here and one template in templates/operator/patterns/."""

from scaffold.model.patterns import (
    allgather_matmul,
    alltoall_matmul,
    alltoall_matmul_columns,
    alltoallv_grouped_matmul,
    collectives,
    grouped_matmul_alltoallv,
    matmul_allreduce,
    matmul_alltoall,
    matmul_alltoall_columns,
    matmul_reduce_scatter,
    moe_ffn,
)
from scaffold.model.patterns.base import Pattern

PATTERNS: dict[str, Pattern] = {
    module.PATTERN.name: module.PATTERN
    for module in (
        matmul_allreduce,
        matmul_reduce_scatter,
        allgather_matmul,
        matmul_alltoall,
        alltoall_matmul,
        grouped_matmul_alltoallv,
        alltoallv_grouped_matmul,
        moe_ffn,
    )
}
COLLECTIVES: dict[str, Pattern] = {
    each.name: each
    for each in (collectives.ALLGATHER, collectives.ALLTOALL, collectives.REDUCE_SCATTER, collectives.ALLREDUCE)
}
"""The patterns with no matmul."""
ALL_PATTERNS = PATTERNS | COLLECTIVES
BY_COLUMNS: dict[str, Pattern] = {
    each.name: each
    for each in (matmul_alltoall_columns.PATTERN, alltoall_matmul_columns.PATTERN, collectives.ALLTOALL_BY_COLUMNS)
}
"""What `split: columns` makes of the all-to-all patterns."""
