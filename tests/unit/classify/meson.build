test('classify', executable('test-classify', 'stacks.c', dependencies: test_dep),
     suite: 'classify', kwargs: test_kwargs)
test('blame', executable('test-blame', 'blame.c', dependencies: test_dep), suite: 'classify',
     kwargs: test_kwargs)
