# Tools for scripts/bench. Nothing here is a test.
bench_programs = [
  weft,
  executable('measure', 'measure.c', dependencies: base_dep),
  executable('generate_recording', 'generate_recording.c', dependencies: story_dep),
  executable('generate_trace', 'generate_trace.c', dependencies: analysis_dep),
  executable(
    'big_machine',
    'big_machine.c',
    link_args: '-Wl,--wrap=weft_drain_threads_run',
    dependencies: mock_machine_dep,
  ),
  executable('closes', '../workloads/closes.c', kwargs: workload_kwargs),
  executable('query_time', 'query_time.c', dependencies: analysis_dep),
  executable('forecasts', 'forecasts.c', dependencies: simulator_dep),
  executable('make_pftrace', 'make_pftrace.c', dependencies: test_dep),
  executable('simulate', 'simulate.c', dependencies: simulator_dep),
]

kshark_dep = dependency('libkshark', required: false, include_type: 'system')
if kshark_dep.found()
  bench_programs += executable('kshark_load', 'kshark_load.c', dependencies: [base_dep, kshark_dep])
endif

foreach name, workload : scaling_workloads
  bench_programs += workload
endforeach
alias_target('bench-programs', bench_programs + unseen_workloads)
