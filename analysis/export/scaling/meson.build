analysis_sources += files('json.c', 'tables.c', 'text.c', 'what_if.c')
