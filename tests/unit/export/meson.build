export_fixtures_dep = declare_dependency(
  link_with: static_library('export-fixtures', 'fixtures.c', dependencies: test_dep),
  dependencies: test_dep,
)
foreach name : ['copy', 'formats', 'notes', 'page', 'pftrace', 'report', 'commands', 'processes', 'trouble']
  test('export-' + name, executable('test-export-' + name, name + '.c', dependencies: export_fixtures_dep),
       suite: 'export', depends: weft, kwargs: test_kwargs)
endforeach
