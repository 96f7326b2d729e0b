analysis_sources += files(
  'functions.c',
  'json.c',
  'lanes.c',
  'report.c',
  'section.c',
  'strip.c',
  'summary.c',
  'table.c',
  'terminal.c',
  'threads.c',
  'tree.c',
)
