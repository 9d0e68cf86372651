pattern: allgather_matmul
gather_output: true
example:
  writes: [d, gather_a]
