test(
  'study-page',
  find_program('python3'),
  args: ['-B', files('study_page.py'), weft, meson.project_source_root()],
  suite: 'export',
  kwargs: long_test_kwargs,
)
