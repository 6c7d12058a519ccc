"""Who GitHub says someone is. Its access token is used for one read and then dropped."""

from typing import Any, NamedTuple

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.httpx_client import OAuth2Client

from .calls import GitHub, Refusal
from .tokens import digest


class Account(NamedTuple):
    id: str
    login: str


def consent_url(github: GitHub, back_to: str, verifier: str) -> str:
    with _client(github, back_to) as client:
        url, _ = client.create_authorization_url(
            f"{github.url}/login/oauth/authorize", state=digest(verifier), code_verifier=verifier
        )
    return url


def account(github: GitHub, back_to: str, verifier: str, code: str) -> Account:
    public = github.url == "https://github.com"
    api = "https://api.github.com" if public else f"{github.url}/api/v3"
    try:
        with _client(github, back_to) as client:
            client.fetch_token(
                f"{github.url}/login/oauth/access_token", code=code, code_verifier=verifier
            )
            user = client.get(f"{api}/user").raise_for_status().json()
        return Account(str(user["id"]), user["login"])
    except (AuthlibBaseError, httpx2.HTTPError, LookupError, TypeError, ValueError):
        raise Refusal(502, "GitHub did not confirm who you are.", "Sign in again.") from None


def _client(github: GitHub, back_to: str) -> Any:
    return OAuth2Client(
        github.client_id,
        github.client_secret,
        token_endpoint_auth_method="client_secret_post",
        redirect_uri=back_to,
        code_challenge_method="S256",
        timeout=10,
    )
