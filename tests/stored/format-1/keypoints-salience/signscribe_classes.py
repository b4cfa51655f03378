"""Lets `trust_remote_code=True` find the classes in the installed signscribe package."""

import signscribe


def __getattr__(name):
    return getattr(signscribe, name)
