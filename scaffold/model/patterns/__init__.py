"""The fusions that can be generated. Each is one module here and one template in templates/operator/patterns/."""

from scaffold.model.patterns import (
    allgather_matmul,
    alltoall_matmul,
    alltoall_matmul_columns,
    alltoallv_grouped_matmul,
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
BY_COLUMNS: dict[str, Pattern] = {
    module.PATTERN.name: module.PATTERN for module in (matmul_alltoall_columns, alltoall_matmul_columns)
}
"""What `split: columns` makes of the all-to-all patterns."""
