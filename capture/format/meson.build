format_deps = [base_dep, zlib_dep, zstd_dep]
format_dep = declare_dependency(
  link_with: static_library('weft-format', 'error.c', dependencies: format_deps),
  dependencies: format_deps,
)
