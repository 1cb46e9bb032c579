"""One answer to exercise 12."""

CASE = {
    "user": "sarah",
    "request": "Check my invoice. If it is overdue, open a ticket.",
    "actions": "get_invoice",
    "reply_contains": "paid",
    "reply_lacks": "not paid|not been paid|isn't paid|unpaid",
}
