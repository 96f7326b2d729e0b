gui_sources += files(
  'build.c',
  'inks.c',
  'painter.c',
  'words.c',
)
