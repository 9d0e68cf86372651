- id: coc-scaffold-check
  name: CATCCOS operator wiring
  description: Follows each operator through every registry, with no compiler.
  entry: coc-scaffold check
  language: python
  pass_filenames: false
  # A deleted file can break the wiring too, and pre-commit passes only those that exist.
  always_run: true
- id: coc-scaffold-sync
  name: generated operators match their specs
  description: Fails if `coc-scaffold sync` would change anything.
  entry: coc-scaffold sync --check
  language: python
  pass_filenames: false
  files: (^|/)operator\.(yaml|lock)$
