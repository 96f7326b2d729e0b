analysis_sources += files(
  'functions.c',
  'kernel_rules.c',
  'names.c',
  'operations.c',
  'user_rules.c',
  'waits.c',
)
