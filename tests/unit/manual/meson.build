foreach name : ['help', 'json', 'pages']
  test('manual-' + name,
       executable('test-manual-' + name, name + '.c', 'support.c', dependencies: export_fixtures_dep),
       suite: 'manual', depends: weft, kwargs: test_kwargs)
endforeach
