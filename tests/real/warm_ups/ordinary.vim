" Windows with local argument lists, opened and closed correctly.
for round in range(1500)
  split
  arglocal
  silent! args agenda.txt
  close
endfor
