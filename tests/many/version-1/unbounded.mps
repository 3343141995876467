NAME
ROWS
 N c
 L r
COLUMNS
 x c -1 r 1
 y c -1 r -1
RHS
 b r 4
ENDATA
