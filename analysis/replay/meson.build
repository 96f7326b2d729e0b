analysis_sources += files('graph.c', 'inferred.c', 'labels.c', 'links.c', 'replay.c', 'steps.c', 'timeline.c')
