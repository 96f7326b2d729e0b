# Programs with a known reason not to scale, and healthy ones. manifest.tsv has the answers.
scaling_threads = dependency('threads')
scaling_openmp = dependency('openmp')
scaling_common = static_library(
  'scaling-common', 'common.c',
  c_args: workload_args, include_directories: root_include, pic: true,
)
scaling_catalog = shared_library(
  'catalog', 'catalog.cpp',
  cpp_args: workload_args, link_args: workload_kwargs['link_args'],
  include_directories: root_include, dependencies: scaling_threads,
  override_options: ['cpp_std=c++17'],
)

scaling_openmp_sources = [
  'darts.c', 'film.cpp', 'fractal.c', 'group_by.c', 'matrix.c', 'nearest.c', 'particles.c',
]
scaling_thread_sources = [
  'archive.c', 'backup.cpp', 'batch_runner.cpp', 'billing.cpp', 'booking.c', 'catalog_search.cpp',
  'checkpoint.c', 'dedupe.c', 'demo.c', 'dice.c', 'fan_out.cpp', 'indexer.c', 'ledger.c',
  'letter_counts.cpp', 'log_search.c', 'mixer.c', 'packet_stats.c', 'pinned.c', 'price_list.cpp',
  'primes.cpp', 'row_client.cpp', 'row_server.c', 'sandbox.c', 'spell_check.cpp',
  'table_store.cpp', 'test_runner.cpp', 'thumbnails.cpp', 'transcode.cpp', 'word_count.cpp',
]

# From a program's name to its executable.
scaling_workloads = {}
foreach source : scaling_thread_sources + scaling_openmp_sources
  scaling_workloads += {
    fs.stem(source): executable(
      fs.stem(source), source,
      link_with: [scaling_common] + (source == 'catalog_search.cpp' ? [scaling_catalog] : []),
      dependencies: [scaling_threads] + (source in scaling_openmp_sources ? [scaling_openmp] : []),
      override_options: ['cpp_std=c++17'],
      kwargs: workload_kwargs,
    ),
  }
endforeach
