NAME
ROWS
 N c
 L r
 L s
COLUMNS
 x c -3 r 3
 x s 1
 y c -5 r 2
 y s 2
 z c 1e8 r -1
RHS
 b r 18 s 14
ENDATA
