gui_sources += files(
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
