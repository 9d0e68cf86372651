"""Runs a checkout's CMake files as far as needed to learn how it compiles a target. It needs no CMake."""

from scaffold.checkout.configure.interpreter import configure
from scaffold.checkout.configure.targets import CMakeTarget, CustomCommand, Project
from scaffold.checkout.configure.unknown import MARK, TOOLCHAIN, guess

__all__ = ["MARK", "TOOLCHAIN", "CMakeTarget", "CustomCommand", "Project", "configure", "guess"]
