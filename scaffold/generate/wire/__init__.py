"""`wire`: the missing registration of a hand-written example."""
