"""Requests that carry a signature in place of the key."""

import asyncio
import hashlib
import hmac
import logging
import os
from typing import Any

import httpx

from ....settings import clock
from ....settings.extras import needs
from ..exchange import Answer, Call
from ..outcome import Failure

AWS_METHODS = ("env", "assume-role", "sso", "shared-credentials-file", "config-file")
# These would run a program, ask for a code, or call a metadata service.
AWS_UNUSED = {"credential_process", "mfa_serial", "credential_source"}


async def aws(call: Call) -> Answer:
    request = call.build()
    request.headers.update(await asyncio.to_thread(_aws_headers, request, **call.request.args))
    return await call.send(request)


def _aws_headers(request: httpx.Request, service: str, region: str) -> dict[str, str]:
    try:
        from botocore import auth, awsrequest, exceptions, session
    except ImportError:
        raise Failure("not_installed", f"signing for AWS {needs('aws')}") from None
    logging.getLogger("botocore").setLevel(logging.ERROR)  # below this it logs the session token
    try:
        keys = _aws_keys(session.Session())
    except (exceptions.BotoCoreError, exceptions.ClientError) as error:
        state = "unavailable" if isinstance(error, exceptions.ConnectionError) else "refused"
        raise Failure(state, f"the AWS profile gave no keys: {type(error).__name__}") from None
    headers = {name: request.headers[name] for name in ("Content-Type", "X-Amz-Target")}
    signed: Any = awsrequest.AWSRequest(request.method, str(request.url), headers, request.content)
    auth.SigV4Auth(keys, service, region).add_auth(signed)
    return dict(signed.headers)


def _aws_keys(session: Any) -> Any:
    profiles, name = dict(session.full_config["profiles"]), session.profile or "default"
    while not os.environ.get("AWS_ACCESS_KEY_ID") and (profile := profiles.pop(name, None)):
        if unused := AWS_UNUSED & profile.keys():
            raise Failure("refused", f"an AWS profile with {min(unused)} is not used")
        name = profile.get("source_profile")
    session.register("before-call.sso-oidc", _keep_the_sign_in)
    chain = session.get_component("credential_provider")
    chain.providers = [each for each in chain.providers if each.METHOD in AWS_METHODS]
    if not (found := chain.load_credentials()):
        raise Failure("refused", "no AWS keys are in the environment or the profile")
    return found.get_frozen_credentials()


def _keep_the_sign_in(**_: object) -> None:
    """botocore would renew the AWS CLI's token in its last minutes, and rewrite its file."""
    raise Failure("refused", "the AWS sign-in is running out; `aws sso login` renews it")


async def volcengine(call: Call) -> Answer:
    """AWS's Signature V4 under other names, which botocore has fixed in its code."""
    request, parts = call.build(), call.values["parts"]
    stamp, digest = f"{clock.now():%Y%m%dT%H%M%SZ}", hashlib.sha256(request.content).hexdigest()
    request.headers.update({"X-Date": stamp, "X-Content-Sha256": digest})
    names = ("content-type", "host", "x-content-sha256", "x-date")
    listed, lines = ";".join(names), "".join(f"{name}:{request.headers[name]}\n" for name in names)
    canonical = f"POST\n/\n{request.url.query.decode()}\n{lines}\n{listed}\n{digest}"
    scope = f"{stamp[:8]}/{parts['region'] or 'cn-beijing'}/ark/request"
    text = f"HMAC-SHA256\n{stamp}\n{scope}\n{hashlib.sha256(canonical.encode()).hexdigest()}"
    signature = parts["key"].encode()
    for piece in (*scope.split("/"), text):
        signature = hmac.digest(signature, piece.encode(), "sha256")
    request.headers["Authorization"] = (
        f"HMAC-SHA256 Credential={parts['id']}/{scope}, "
        f"SignedHeaders={listed}, Signature={signature.hex()}"
    )
    return await call.send(request)
