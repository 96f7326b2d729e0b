cli_sources += files(
  'compare.c',
  'comparison.c',
  'launcher.c',
  'scale.c',
  'sweep.c',
)
