verdict_support = static_library('verdict-support', 'support.c', 'evidence.c', dependencies: test_dep)
foreach name : ['idle_causes', 'cpu_causes', 'comparisons', 'benchmarks', 'gates', 'forecast', 'hardware',
                'latency', 'shared_locks', 'stored', 'what_if']
  test(
    name.replace('_', '-'),
    executable('test-' + name.replace('_', '-'), name + '.c', link_with: verdict_support,
               dependencies: export_fixtures_dep),
    suite: 'diagnose',
    kwargs: test_kwargs,
  )
endforeach
