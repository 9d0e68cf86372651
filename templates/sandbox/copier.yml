# A miniature stand-in for a CATCCOS checkout. `coc-scaffold init` renders it.
_subdirectory: tree

tool_version:
  type: str
  help: The version of coc-scaffold that makes the sandbox
