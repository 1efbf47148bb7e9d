input()
values = [int(word) for word in input().split()]
print(sum(values) if len(values) < 3 else sum(set(values)))
