gui_sources += files(
  'application.c',
  'compare_view.c',
  'dialogs.c',
  'loader.c',
  'picture.c',
  'record_dialog.c',
  'recording.c',
  'trace_view.c',
  'welcome.c',
  'window.c',
)
