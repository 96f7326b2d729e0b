analysis_sources += files('text.c')
