# A 1 among the sizes of a reshape stretches, also where the count is checked at run time.
input x: i64[k]
input one: i64[j]
input b: i64[n, 1]
input width: i64
input take: i64

let total = 0
for i in 0..n { total += sum(reshape(x, 1, width) * b) }
for i in 0..n { total += sum(reshape(one, 1, 1) * b) }
output total
output rows = tabulate(n, |i| sum(reshape(x[i:i + take], 1, 2) * b))
output each = tabulate(n, |i| sum(reshape(one[i % 1:take], 1, 1) * b) + i)

#: run x=[1,2,3] one=[100] b=[[1],[10]] width=3 take=2
#: want total: i64 = 2332
#: want rows: i64 = [33, 55]
#: want each: i64 = [1100, 1101]
#: run x=[1,2,3] one=[100] b=[[1],[10]] width=4 take=2
#: fails 9
#: run x=[1,2,3] one=[] b=[[1],[10]] width=3 take=2
#: fails 10
#: run x=[1,2,3] one=[100] b=[[1],[10]] width=3 take=1
#: fails 12
