# Programs with a known reason not to scale, and healthy ones. manifest.tsv has the answers.
# The sources are sorted by their cause, and the executables all land in this folder:
#   locks/     they queue or spin for a lock     overhead/  threads bring work of their own
#   sharing/   they fight over a cache line      waiting/   they wait for a timer, a device or a CPU
#   starved/   some have nothing to do           mixed/     two causes at once
scaling_threads = dependency('threads')
scaling_math = cc.find_library('m')
scaling_openmp = dependency('openmp')
scaling_common = static_library(
  'scaling-common', 'common.c',
  c_args: workload_args, include_directories: root_include, pic: true,
)
scaling_catalog = shared_library(
  'catalog', 'locks/catalog.cpp',
  cpp_args: workload_args, link_args: workload_kwargs['link_args'],
  include_directories: root_include, dependencies: scaling_threads,
  override_options: ['cpp_std=c++17'],
)

scaling_openmp_sources = [
  'healthy/matrix.c',
  'locks/nearest.c',
  'mixed/particles.c',
  'overhead/group_by.c',
  'sharing/bootstrap.c', 'sharing/darts.c',
  'starved/cloth.c', 'starved/film.cpp', 'starved/fractal.c', 'starved/sky_frames.c',
]
scaling_thread_sources = [
  'demo.c',
  'healthy/dedupe.c', 'healthy/primes.cpp', 'healthy/queens.c', 'healthy/routes.cpp',
  'healthy/thumbnails.cpp',
  'locks/catalog_search.cpp', 'locks/chat_server.c', 'locks/dice.c', 'locks/inventory.c',
  'locks/journal.c', 'locks/ledger.c', 'locks/orbit_export.c', 'locks/order_book.c',
  'locks/percentiles.cpp', 'locks/sandbox.c', 'locks/table_store.cpp', 'locks/tickets.c',
  'locks/transcode.cpp', 'locks/word_count.cpp',
  'mixed/indexer.c', 'mixed/test_runner.cpp',
  'overhead/dispatcher.c', 'overhead/fan_out.cpp', 'overhead/mixer.c', 'overhead/quadrature.c',
  'overhead/spell_check.cpp', 'overhead/tagger.c',
  'sharing/card_check.c', 'sharing/digit_audit.c', 'sharing/letter_counts.cpp', 'sharing/meters.c',
  'sharing/dither.c',
  'sharing/packet_stats.c', 'sharing/price_list.cpp',
  'starved/archive.c', 'starved/backup.cpp', 'starved/billing.cpp', 'starved/csv_import.cpp',
  'starved/log_search.c', 'starved/mailer.cpp', 'starved/multigrid.c', 'starved/ordered_pack.c',
  'starved/plagiarism.cpp', 'starved/typeset_chapter.c', 'starved/wildfire.c',
  'waiting/align.c', 'waiting/batch_runner.cpp', 'waiting/booking.c', 'waiting/checkpoint.c',
  'waiting/pinned.c', 'waiting/row_client.cpp', 'waiting/row_server.c',
]

# From a program's name to its executable.
scaling_workloads = {}
foreach source : scaling_thread_sources + scaling_openmp_sources
  scaling_workloads += {
    fs.stem(source): executable(
      fs.stem(source), source,
      link_with: [scaling_common] + (source == 'locks/catalog_search.cpp' ? [scaling_catalog] : []),
      dependencies: [scaling_threads, scaling_math]
        + (source in scaling_openmp_sources ? [scaling_openmp] : []),
      override_options: ['cpp_std=c++17'],
      kwargs: workload_kwargs,
    ),
  }
endforeach

# Two of them again with LLVM's OpenMP runtime, which waits and pins in its own way.
scaling_clang = find_program('clang')
scaling_libomp_probe = run_command(
  scaling_clang, '-fopenmp=libomp', '-include', 'omp.h', '-fsyntax-only', '-x', 'c', '/dev/null',
  check: false,
)
foreach source : scaling_libomp_probe.returncode() == 0 ? ['locks/nearest.c', 'healthy/matrix.c'] : []
  name = fs.stem(source) + '-libomp'
  scaling_workloads += {
    name: custom_target(
      name,
      input: [source, 'common.c'],
      output: name,
      depend_files: 'common.h',
      command: [
        scaling_clang, workload_args, '-fopenmp=libomp', '-pthread', '-I@SOURCE_ROOT@', '@INPUT@',
        '-o', '@OUTPUT@',
      ],
      build_by_default: true,
    ),
  }
endforeach
