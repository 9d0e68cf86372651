"""`new`, `sync` and `remove`: an operator's life in a tree."""
