gui_sources += files(
  'actions.c',
  'build.c',
  'categories.c',
  'labels.c',
  'painter.c',
)
