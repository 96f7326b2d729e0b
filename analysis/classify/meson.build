analysis_sources += files(
  'blame.c',
  'functions.c',
  'go.c',
  'kernel_rules.c',
  'managed.c',
  'names.c',
  'origin.c',
  'outlined.c',
  'process_names.c',
  'python.c',
  'stacks.c',
  'user_rules.c',
)
