# Programs that the diagnosis was not tuned on. manifest.tsv has the answers.
unseen_openmp_sources = ['bootstrap.c', 'sky_frames.c']
unseen_thread_sources = [
  'align.c', 'card_check.c', 'orbit_export.c', 'percentiles.cpp', 'plagiarism.cpp', 'quadrature.c',
  'queens.c', 'routes.cpp',
]

foreach source : unseen_thread_sources + unseen_openmp_sources
  executable(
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
