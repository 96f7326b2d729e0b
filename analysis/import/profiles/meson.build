analysis_sources += files('counted.c', 'folded.c', 'gperftools.c', 'pprof.c', 'pprof_stacks.c')
