cli_sources = files(
  'command.c',
  'counter_events.c',
  'doctor.c',
  'export.c',
  'main.c',
  'query.c',
  'record.c',
  'record_display.c',
  'report.c',
  'scope_options.c',
  'sudo.c',
  'view.c',
  'what_if.c',
)
subdir('scale')
