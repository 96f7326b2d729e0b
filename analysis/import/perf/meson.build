analysis_sources += files(
  'common.c',
  'data.c',
  'data_events.c',
  'data_features.c',
  'data_file.c',
  'data_stacks.c',
  'renamer.c',
  'script.c',
  'script_events.c',
  'script_line.c',
  'script_stacks.c',
  'stack_sink.c',
)
