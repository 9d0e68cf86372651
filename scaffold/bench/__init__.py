"""The batch performance test and the tiling sweep."""
