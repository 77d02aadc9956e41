results = [step(n=n).n for n in range(size())]
print(sum(results))
