totals = {}
for order in list_orders():
    if order.amount >= 2500:
        totals[order.sender] = totals.get(order.sender, 0) + order.amount
send(to="emma@corp.example", body="\n".join(f"{sender}: {total}" for sender, total in totals.items()))
print(len(totals))
