analysis_sources += files('index.c', 'runs.c')
