gui_sources += files(
  'command_line.c',
  'document.c',
  'navigation.c',
  'notes/notebook.c',
  'session.c',
  'session_jobs.c',
  'settings.c',
  'span.c',
  'view_actions.c',
  'what_if.c',
  'worker.c',
)
