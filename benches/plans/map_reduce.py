documents = []
for first in range(0, size(), 500):
    documents.extend(list_documents(n=first))
numbers = [extract("The invoice's number", document.text, int) for document in documents]
print(sum(numbers))
