"""`new --from`: a renamed copy of an example."""
