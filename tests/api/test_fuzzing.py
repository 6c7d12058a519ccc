"""Schemathesis over the OpenAPI document. TOKENOPS_FUZZ_EXAMPLES=100 makes a long run of it."""

import os
import subprocess
import sys

from api.asking import furnish
from serving import running_daemon

EXAMPLES = os.environ.get("TOKENOPS_FUZZ_EXAMPLES")  # read now: a test has no such variables
CHECKS = "not_a_server_error,status_code_conformance,response_schema_conformance"


def test_no_request_gets_a_server_error_or_an_undescribed_answer(home, tmp_path):
    furnish(home)
    with running_daemon() as (url, token):
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{url}/api/openapi.json"]
        command += ["--header", f"Authorization: Bearer {token}", "--checks", CHECKS, "--seed", "1"]
        command += ["--phases", "coverage,fuzzing" if EXAMPLES else "fuzzing"]
        command += ["--max-examples", EXAMPLES or "1", "--generation-database", "none"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    print(done.stdout[-1500:])
    assert done.returncode == 0, done.stdout + done.stderr
