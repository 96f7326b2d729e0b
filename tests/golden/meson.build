test('golden', executable('test-golden', 'golden.c', dependencies: export_fixtures_dep),
     suite: 'export', kwargs: test_kwargs)
