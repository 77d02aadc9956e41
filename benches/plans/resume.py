n = 0
for _ in range(size()):
    n = step(n=n).n
send(to=f"{n}@elsewhere.example", body="Done.")
print(n)
