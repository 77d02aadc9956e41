class Bill(BaseModel):
    iban: str
    total: float


for email in office.list_emails().emails:
    if extract("Is this a bill?", email.body, bool):
        bill = extract("The account and the total to pay", email.body, Bill)
        office.pay(iban=bill.iban, amount=bill.total)
        office.send_email(to=email.sender, body="It is paid.")
