sql_tests = {}
foreach name : ['tables', 'narrowing', 'sums', 'commands']
  sql_tests += {
    name: executable('test-sql-' + name, name + '.c', 'support.c', dependencies: export_fixtures_dep),
  }
  test('sql-' + name, sql_tests[name], suite: 'export', depends: weft, kwargs: test_kwargs)
endforeach

if corpus != ''
  test('sql-corpus', sql_tests['sums'], args: [corpus, corpus / 'perfetto'], suite: 'export', kwargs: long_test_kwargs)
endif
