"""Asks real botocore where it would send a request and as whom, without letting it reach S3."""

import os
import re
from dataclasses import dataclass
from unittest import mock

import botocore.loaders
import botocore.session

# Shared, because reading botocore's service models takes most of a session's time.
LOADER = botocore.loaders.create_loader()


@dataclass(frozen=True)
class Choice:
    url: str
    key_id: str
    region: str
    token: str | None


class InterceptedError(Exception):
    pass


def choice_in(url, headers):
    signer = re.search(r"Credential=(.*?)/.*?/(.*?)/", headers.get("authorization", ""))
    return Choice(url, signer[1], signer[2], headers.get("x-amz-security-token"))


def session_for(profile=None):
    session = botocore.session.Session(profile=profile)
    session.register_component("data_loader", LOADER)
    return session


def botocore_choice(environment, profile=None, bucket="lake", service="s3"):
    """Returns the Choice for a HEAD of the key `k`, or for a call to STS."""

    def intercept(request, **_):
        headers = {name.lower(): value for name, value in request.headers.items()}
        text = {k: v.decode() if isinstance(v, bytes) else v for k, v in headers.items()}
        raise InterceptedError(choice_in(request.url, text))

    with mock.patch.dict(os.environ, environment, clear=True):
        client = session_for(profile).create_client(service)
        client.meta.events.register("before-send", intercept)
        try:
            if service == "s3":
                client.head_object(Bucket=bucket, Key="k")
            else:
                client.get_caller_identity()
        except InterceptedError as intercepted:
            return intercepted.args[0]
    raise AssertionError("botocore made no request")
