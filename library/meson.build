# The soname changes only if a program built against an earlier version would break.
libweft = shared_library(
  'weft-analysis',
  files('comparison.c', 'error.c', 'rows.c', 'scope.c', 'thread.c', 'trace.c', 'what_if.c'),
  version: '1.0.0',
  dependencies: analysis_dep,
  link_args: [
    '-Wl,--exclude-libs,ALL', # libiberty is static, and its symbols are not hidden
    '-Wl,-z,nodelete', # GLib's types and threads cannot be unloaded
  ],
  install: true,
)

# Naming the target would also publish its dependencies, whose headers no user needs.
import('pkgconfig').generate(
  name: 'weft-analysis',
  description: 'Reads thread traces, and says where their time went',
  libraries: ['-L${libdir}', '-lweft-analysis'],
)
