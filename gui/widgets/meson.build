gui_sources += files(
  'actions.c',
  'build.c',
  'categories.c',
  'chooser.c',
  'labels.c',
  'painter.c',
)
