analysis_sources += files(
  'activity.c',
  'cpu_columns.c',
  'event_fields.c',
  'event_filter.c',
  'event_list.c',
  'hotspots.c',
  'lock_tracks.c',
  'marks.c',
  'search.c',
  'trouble.c',
)
