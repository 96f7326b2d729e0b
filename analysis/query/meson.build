analysis_sources += files('scope.c')
