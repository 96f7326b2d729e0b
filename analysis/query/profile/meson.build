analysis_sources += files('call_tree.c', 'counts.c', 'flame.c', 'flat.c', 'palette.c', 'profile.c', 'source_text.c', 'units.c')
