# The project of a pto_gemm spec. It asks no questions: scaffold.render.pto passes the planned operator as data.
_min_copier_version: "9.4"
_subdirectory: project
_envops:
  keep_trailing_newline: true
  trim_blocks: true
  lstrip_blocks: true
  undefined: jinja2.StrictUndefined
