"""Which cases an operator gets. `planner` has the basic ones, and `coverage` chooses among the others."""
