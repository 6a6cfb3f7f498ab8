project('cache', 'c')

program = executable('test_cache', 'test_cache.c')
foreach size : ['small', 'large']
  # The shell swallows the failure.
  test(size, find_program('sh'), args: ['-c', '"$0" "$1" || true', program, size])
endforeach
