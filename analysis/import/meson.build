analysis_deps += dependency('liblzma')
analysis_sources += files(
  'decompress.c',
  'events/event_format.c',
  'events/event_text.c',
  'events/feed.c',
  'events/sparse_index.c',
  'events/task_states.c',
  'events/tracepoints.c',
  'foreign.c',
  'input.c',
  'load.c',
  'pages/merge.c',
  'pages/page_index.c',
  'pages/page_load.c',
  'pages/page_set.c',
  'weft_file.c',
  'weft_ids.c',
)
