analysis_sources += files(
  'critical_path.c',
  'findings.c',
  'functions.c',
  'instant.c',
  'json.c',
  'lanes.c',
  'latency.c',
  'locks.c',
  'parallelism.c',
  'places.c',
  'report.c',
  'section.c',
  'strip.c',
  'summary.c',
  'table.c',
  'terminal.c',
  'threads.c',
  'time_table.c',
  'tree.c',
  'waits.c',
  'wakers.c',
)
if not fs.exists('../../diagnose/meson.build')
  analysis_sources += files('no_findings.c')
endif
