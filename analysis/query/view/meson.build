analysis_sources += files('activity.c', 'cpu_columns.c', 'hotspots.c', 'marks.c')
