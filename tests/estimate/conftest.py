"""`estimate` uses the sandbox of the tests of `bench`, and so shares their builds."""

from tests.bench.conftest import original, tree

__all__ = ["original", "tree"]
