NAME
ROWS
 N c
 G r
 L s
COLUMNS
 x c 1 r 1
 x s 1
 y c 1 r 1
 y s 1
RHS
 b r 5 s 4
ENDATA
