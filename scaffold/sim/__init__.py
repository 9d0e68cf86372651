"""The CPU simulator: its C++ sources, and the toolchain that builds programs against them.

`build.build` makes an executable, `settings.Settings` gives the environment to start each rank in, and
`report.read_report` reads what the ranks found.
"""
