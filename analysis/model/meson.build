analysis_sources += files(
  'cpu_track.c',
  'parallel.c',
  'priority.c',
  'row_set.c',
  'runs.c',
  'stacks.c',
  'text.c',
  'thread.c',
  'trace.c',
  'track.c',
  'zones.c',
  'index/track_columns.c',
)
