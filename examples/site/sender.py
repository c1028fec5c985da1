"""The site's second process, which sends its outbox to SimGraph. It may be killed at any moment."""

import logging
import os

from database import connect
from simgraph_client import Client, Sender, SqliteOutbox

if __name__ == "__main__":
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    client = Client(os.environ["FEED_URL"], os.environ["FEED_KEY"])
    Sender(client, SqliteOutbox(connect())).run()
