gui_sources += files(
  'actions.c',
  'build.c',
  'inks.c',
  'painter.c',
  'words.c',
)
