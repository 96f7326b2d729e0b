test('classify', executable('test-classify', 'stacks.c', dependencies: test_dep),
     suite: 'classify', kwargs: test_kwargs)
