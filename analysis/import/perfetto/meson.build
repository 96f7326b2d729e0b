analysis_sources += files(
  'bundles.c',
  'clocks.c',
  'interned.c',
  'known_events.c',
  'layouts.c',
  'perfetto.c',
  'samples.c',
  'stacks.c',
  'identities.c',
  'tracks.c',
  'windows.c',
  'wprof.c',
)
