analysis_sources += files('forecast.c', 'hardware.c', 'json.c', 'markdown.c', 'tables.c', 'text.c', 'what_if.c')
