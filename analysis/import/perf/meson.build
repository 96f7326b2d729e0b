analysis_sources += files(
  'renamer.c',
  'stack_sink.c',
)
