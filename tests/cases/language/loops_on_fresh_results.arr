# Loops that start from, or go on to read, a value which their own stage makes.
input x: i32[n]
def root(v) { let s = 0; while s * s < v { s += 1 }; s }

keep doubled = x * 2
output roots = doubled.map(|v| root(v))
output halvings = doubled.map(|v| { let count = 0; while v > 1 { v = v >> 1; count += 1 }; count })

# The sum and the loop that it feeds both belong to a row.
output table = tabulate(n, n, |i, j| root(sum(x[:i + 1])) + j)

#: run x=[2,8,50]
#: want roots: i64 = [2, 4, 10]
#: want halvings: i64 = [2, 4, 6]
#: want table: i64 = [[2, 3, 4], [4, 5, 6], [8, 9, 10]]
#: run x=[18,0]
#: want roots: i64 = [6, 0]
#: want halvings: i64 = [5, 0]
#: want table: i64 = [[5, 6], [5, 6]]
