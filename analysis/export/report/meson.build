analysis_sources += files('json.c', 'table.c', 'terminal.c')
