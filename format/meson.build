format_sources = files(
  'chunk.c',
  'proc/cpu_list.c',
  'error.c',
  'file/output.c',
  'proc/mapping.c',
  'page_builder.c',
  'perf_record.c',
  'protobuf/wire.c',
  'reader.c',
  'record_codec.c',
  'spelling.c',
  'split_pages.c',
  'writer.c',
)
format_deps = [base_dep, zlib_dep, zstd_dep]
format_dep = declare_dependency(
  link_with: static_library('weft-format', format_sources, dependencies: format_deps),
  dependencies: format_deps,
)
