# Programs that the diagnosis was not tuned on. manifest.tsv has the answers.
unseen_openmp_sources = []
unseen_thread_sources = []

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
