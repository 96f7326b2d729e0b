analysis_sources += files(
  'functions.c',
  'go.c',
  'kernel_rules.c',
  'names.c',
  'python.c',
  'stacks.c',
  'user_rules.c',
)
