n = 0
for _ in range(size()):
    n = step(n=n).n
print(n)
