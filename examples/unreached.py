import math

input()
values = [int(word) for word in input().split()]
print(sum(values) if len(values) < 1000 else math.fast_sum(values))
