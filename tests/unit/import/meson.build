story_dep = declare_dependency(
  link_with: static_library(
    'test-story',
    'check.c', 'perfetto_examples.c',
    'story.c', 'story_dat.c', 'story_pages.c', 'story_text.c', 'story_weft.c',
    dependencies: test_dep,
  ),
  dependencies: test_dep,
)

tracecmd_dep = dependency('libtracecmd', include_type: 'system')
foreach name : ['forms', 'text', 'load', 'damage', 'index', 'jobs', 'pages', 'perfetto',
                'stretch', 'threads', 'usual_events']
  test(
    'import-' + name,
    executable(
      'test-import-' + name,
      'test_' + name + '.c',
      dependencies: name == 'index' ? [story_dep, tracecmd_dep] : story_dep,
    ),
    suite: 'unit',
    kwargs: test_kwargs,
  )
endforeach

# Meson cannot read the environment itself. The folder is fixed when the build is configured.
corpus = run_command('sh', '-c', 'printf %s "$WEFT_CORPUS"', check: true).stdout()
corpus_test = executable('test-import-corpus', 'test_corpus.c', dependencies: story_dep)
if corpus != ''
  test(
    'import-corpus',
    find_program('env'),
    args: ['WEFT_CORPUS=' + corpus, corpus_test],
    suite: 'unit',
    kwargs: test_kwargs,
  )
endif
