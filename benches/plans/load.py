orders = shop.list_orders()["orders"]
large = [order for order in orders if order["amount"] >= 2500]
ranked = sorted(large, key=lambda order: order["amount"])
by_region = {}
for order in ranked:
    by_region.setdefault(order["region"], []).append(order)
print([(region, len(group), group[-1]["id"]) for region, group in by_region.items()])
