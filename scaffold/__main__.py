"""`python -m scaffold` is `coc-scaffold`."""

from scaffold.cli.app import main

main()
