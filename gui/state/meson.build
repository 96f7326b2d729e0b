gui_sources += files(
  'document.c',
  'navigation.c',
  'session.c',
  'settings.c',
  'worker.c',
)
