text = read_letter()
body = (text * (size() // len(text) + 1))[: size()]
lap()
for _ in range(20):
    send(to="ben@corp.example", body=body)
lap()
print(len(body))
