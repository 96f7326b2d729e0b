test('classify', executable('test-classify', 'stacks.c', dependencies: test_dep),
     suite: 'classify', kwargs: test_kwargs)
test('blame', executable('test-blame', 'blame.c', dependencies: test_dep), suite: 'classify',
     kwargs: test_kwargs)
test('classify-managed', executable('test-classify-managed', 'managed.c', dependencies: test_dep),
     suite: 'classify', kwargs: test_kwargs)
