cli_sources += files(
  'child.c',
  'compare.c',
  'comparison.c',
  'launcher.c',
  'page.c',
  'recorder_options.c',
  'scale.c',
  'sweep.c',
  'throughput.c',
)
