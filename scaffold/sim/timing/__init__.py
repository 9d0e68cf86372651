"""The timing model: each chip's costs, and the program that applies them to a recorded launch."""
