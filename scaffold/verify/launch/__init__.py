"""Runs cases: the programs' command lines, the ranks' processes, and the verdict on each run."""
