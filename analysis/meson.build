analysis_sources = []
analysis_deps = [base_dep, format_dep, symbols_dep, json_dep, sqlite_dep, traceevent_dep]

foreach part : [
  'model', 'classify', 'notes',
  'import', 'import/machine', 'import/perf', 'import/perfetto', 'import/profiles', 'import/runs',
  'query', 'query/profile', 'query/view',
  'replay', 'diagnose', 'sql',
  'export', 'export/page', 'export/pftrace', 'export/report', 'export/scaling',
]
  subdir(part)
endforeach

analysis_dep = declare_dependency(
  link_with: static_library('weft-analysis', analysis_sources, dependencies: analysis_deps),
  dependencies: analysis_deps,
)
