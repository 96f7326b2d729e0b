analysis_sources += files('call_tree.c', 'flame.c', 'flat.c', 'palette.c', 'profile.c', 'units.c')
