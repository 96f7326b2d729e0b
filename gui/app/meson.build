gui_sources += files(
  'application.c',
  'dialogs.c',
  'loader.c',
  'picture.c',
  'trace_view.c',
  'welcome.c',
  'window.c',
)
