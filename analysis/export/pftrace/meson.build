analysis_sources += files('bundles.c', 'events.c', 'pftrace.c', 'results.c', 'series.c', 'threads.c', 'writer.c')
