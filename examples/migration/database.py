"""A SQLite migration that fails halfway if two users share an address."""

import shutil
import sqlite3
import sys
from contextlib import closing

DATABASE, BACKUP = "app.db", "backup.db"


def execute(statement, *values):
    with closing(sqlite3.connect(DATABASE, isolation_level=None)) as connection:
        return connection.execute(statement, values).fetchall()


def create(*addresses):
    execute("DROP TABLE IF EXISTS users")
    execute("CREATE TABLE users (email TEXT NOT NULL)")
    for address in addresses:
        execute("INSERT INTO users VALUES (?)", address)


def migrate():
    execute("ALTER TABLE users ADD COLUMN locale TEXT NOT NULL DEFAULT 'en'")
    execute("CREATE UNIQUE INDEX one_address_each ON users (email)")


def verify():
    if execute("SELECT DISTINCT locale FROM users") != [("en",)]:
        sys.exit("A user has no locale.")


def describe():
    print("users:", ", ".join(column[1] for column in execute("PRAGMA table_info(users)")))


COMMANDS = {
    "create": create,
    "back-up": lambda: shutil.copyfile(DATABASE, BACKUP),
    "migrate": migrate,
    "verify": verify,
    "roll-back": lambda: shutil.copyfile(BACKUP, DATABASE),
    "describe": describe,
}

if __name__ == "__main__":
    try:
        COMMANDS[sys.argv[1]](*sys.argv[2:])
    except sqlite3.Error as error:
        sys.exit(f"sqlite: {error}")
