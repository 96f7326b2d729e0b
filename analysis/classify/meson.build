analysis_sources += files(
  'functions.c',
  'kernel_rules.c',
  'names.c',
  'python.c',
  'stacks.c',
  'user_rules.c',
)
