orders = list_orders()
n = 0
for turn in range(size()):
    n = n + orders[turn % len(orders)].amount
lap()
for _ in range(10 * len(orders)):
    step(n=n)
lap()
print(size())
