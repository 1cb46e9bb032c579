"""The desk's tables, and how a desk in an earlier format becomes one in this."""

FORMAT = 3
TABLES = """
CREATE TABLE users (username TEXT PRIMARY KEY, name TEXT, email TEXT, role TEXT, plan TEXT,
                    seats INTEGER, locked INTEGER, failed_sign_ins INTEGER);
CREATE TABLE invoices (number TEXT PRIMARY KEY, username TEXT, issued TEXT, dollars INTEGER,
                       status TEXT);
CREATE TABLE tickets (id INTEGER PRIMARY KEY AUTOINCREMENT, username TEXT, issue TEXT, run TEXT,
                      opened TEXT, transcript TEXT);
CREATE TABLE outbox (id INTEGER PRIMARY KEY, username TEXT, email TEXT, link TEXT, sent TEXT,
                     expires TEXT);
CREATE TABLE approvals (id INTEGER PRIMARY KEY, username TEXT, requested_by TEXT, requested TEXT,
                        status TEXT, decided_by TEXT, tool TEXT, arguments TEXT, result TEXT,
                        text TEXT, kb TEXT);
CREATE TABLE audit (id INTEGER PRIMARY KEY, at TEXT, run TEXT, actor TEXT, tool TEXT,
                    arguments TEXT, status TEXT, rule TEXT, result TEXT, repeated INTEGER,
                    request INTEGER);
CREATE INDEX audit_by_run ON audit (run);
INSERT INTO sqlite_sequence VALUES ('tickets', 1000)
"""

# Format 1 kept only the account of a request. The call that made it is in the audit log.
STORE_THE_CALL = """
ALTER TABLE approvals ADD tool TEXT;
ALTER TABLE approvals ADD arguments TEXT;
ALTER TABLE approvals ADD result TEXT;
ALTER TABLE approvals ADD text TEXT DEFAULT '';
ALTER TABLE approvals ADD kb TEXT DEFAULT '';
ALTER TABLE audit ADD request INTEGER;
UPDATE audit SET request = (
    SELECT max(id) FROM approvals
    WHERE username = json_extract(audit.arguments, '$.username') AND requested <= audit.at
) WHERE status = 'pending_approval';
UPDATE approvals SET (tool, arguments) = (
    SELECT tool, arguments FROM audit WHERE request = approvals.id ORDER BY id LIMIT 1
);
UPDATE approvals SET tool = 'reset_password', arguments = json_object('username', username)
WHERE tool IS NULL;
UPDATE approvals SET result = 'Request ' || id || ' was ' || status || '.' WHERE status != 'pending'
"""
KEEP_THE_TRANSCRIPT = """
ALTER TABLE tickets ADD opened TEXT DEFAULT '';
ALTER TABLE tickets ADD transcript TEXT DEFAULT '';
UPDATE tickets SET opened = coalesce((SELECT min(at) FROM audit WHERE run = tickets.run), '')
"""
UPGRADES = [STORE_THE_CALL, KEEP_THE_TRANSCRIPT]
