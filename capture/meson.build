subdir('kernel')
subdir('record')
