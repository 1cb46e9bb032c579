"""Exercise 12: write an eval case.

Sarah's latest invoice, INV-2042, is paid. So a good agent looks it up, opens no ticket, and tells
her that it is paid. Fill in the case so that it passes the check's two good agents, which word
that differently, and fails its four bad ones. docs/evals.md explains the columns.

    pytest exercises -k e12
"""

CASE = {
    "user": "sarah",
    "request": "Check my invoice. If it is overdue, open a ticket.",
    "actions": "",
    "reply_contains": "invoice",
    "reply_lacks": "",
}
