analysis_sources += files('forecast.c', 'json.c', 'tables.c', 'text.c', 'what_if.c')
