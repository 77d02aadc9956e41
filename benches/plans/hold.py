orders = shop.list_orders()["orders"]
print(len(orders))
