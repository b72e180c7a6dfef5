"""Prints the type of each message whose signature is by a key, and "rejected" for any other.

Usage: verify_webhooks.py KEY, with a JSON list of objects that have a body and headers on standard input.
"""

import json
import sys

from standardwebhooks import Webhook, WebhookVerificationError


def main(key: str) -> None:
    for message in json.load(sys.stdin.buffer):
        try:
            print(Webhook(key).verify(message["body"], message["headers"])["type"])
        except WebhookVerificationError:
            print("rejected")


if __name__ == "__main__":
    main(sys.argv[1])
