# Programs that the diagnosis was not tuned on. manifest.tsv has the answers.
unseen_openmp_sources = ['basket-pairs.cpp', 'minimizer-count.c']
unseen_thread_sources = [
  'frame-spool.c', 'packet-meter.c', 'self-avoiding.cpp', 'sheet-recalc.c', 'spell-suggest.cpp',
  'star-cluster.c', 'telemetry-feed.cpp', 'track-levels.cpp',
]

unseen_workloads = []
foreach source : unseen_thread_sources + unseen_openmp_sources
  unseen_workloads += executable(
    fs.stem(source), source,
    dependencies: [
      dependency('threads'),
      cc.find_library('m'),
      source in unseen_openmp_sources ? dependency('openmp') : [],
    ],
    override_options: ['cpp_std=c++17'],
    kwargs: workload_kwargs,
  )
endforeach
