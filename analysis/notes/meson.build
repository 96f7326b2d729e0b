analysis_sources += files('file.c', 'notes.c', 'store.c')
