subdir('format')
subdir('unwind')
subdir('kernel')
subdir('record')
