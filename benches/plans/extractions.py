numbers = [extract("The invoice's number", f"Invoice {n} is due.", int) for n in range(size())]
print(sum(numbers))
