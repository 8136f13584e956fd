"""Who dredge acts as on S3. No source that fails is ever replaced by the machine's own role."""

import json
import subprocess
from collections.abc import Iterator
from urllib.parse import parse_qsl

import pytest

from servers.catalogs import conf
from servers.minio import Minio, use_aws_environment
from servers.process import PROGRAMS
from servers.proxy import Proxy, answer, matching, proxy_to
from servers.s3_delta import S3Delta
from support.cli import FAILED, REFUSED, USAGE
from support.data import events

ROLE = "arn:aws:iam::123456789012:role/maintenance"
PROVIDERS = "fs.s3a.aws.credentials.provider"


@pytest.fixture(scope="module")
def table(minio):
    """Only to be read."""
    table = S3Delta(minio, f"{minio.new_bucket()}/table")
    table.append(events(0))
    return table


@pytest.fixture(scope="module")
def keys(minio):
    """Credentials that all work, by where a test puts them."""
    return {name: minio.temporary() for name in ("machine", "environment", "hadoop", "profile", "role")}


class Machine:
    """A container whose agent has credentials, with a token service. S3 is reached through `store`."""

    def __init__(self, store: Proxy, agent: Proxy, keys: dict[str, Minio]) -> None:
        self.store, self.agent, self.keys = store, agent, keys

    def acted_as(self) -> set[str]:
        signatures = [request.headers.get("authorization", "") for request in self.store.requests]
        owners = {keys.access_key: name for name, keys in self.keys.items()}
        return {owners[text.split("=")[1].split("/")[0]] if text else "nobody" for text in signatures}

    def role_requests(self) -> list[dict[str, str]]:
        return [dict(parse_qsl(r.body.decode())) for r in self.agent.requests if r.method == "POST"]


@pytest.fixture
def machine(minio, table, keys, monkeypatch, tmp_path) -> Iterator[Machine]:
    def fields(name: str, token: str) -> dict[str, str]:
        its = keys[name]
        return {
            "AccessKeyId": its.access_key,
            "SecretAccessKey": its.secret_key,
            token: its.session_token,
            "Expiration": "2999-01-01T00:00:00Z",
        }

    granted = "".join(f"<{k}>{v}</{k}>" for k, v in fields("role", "SessionToken").items())
    with proxy_to(minio.port) as store, proxy_to(minio.port) as agent:
        agent.inject(matching("GET", "/keys"), answer(200, json.dumps(fields("machine", "Token"))), None)
        agent.inject(
            lambda r: b"forbidden" in r.body, answer(403, "<Error><Code>AccessDenied</Code></Error>"), None
        )
        for action in ("AssumeRoleWithWebIdentity", "AssumeRole"):
            result = f"<{action}Result><Credentials>{granted}</Credentials></{action}Result>"
            reply = f"<{action}Response>{result}</{action}Response>"
            agent.inject(lambda r, action=action: action.encode() in r.body, answer(200, reply), None)
        variables = {
            "AWS_ENDPOINT_URL": store.url,
            "AWS_ENDPOINT_URL_STS": agent.url,
            "AWS_CONTAINER_CREDENTIALS_FULL_URI": f"{agent.url}/keys",
            "AWS_CONFIG_FILE": str(tmp_path / "config"),
        }
        use_aws_environment(monkeypatch, variables)
        monkeypatch.chdir(tmp_path)
        (tmp_path / "token").write_text("a-web-token\n")
        yield Machine(store, agent, keys)


def key_lines(keys: Minio) -> str:
    return (
        f"aws_access_key_id={keys.access_key}\naws_secret_access_key={keys.secret_key}\n"
        f"aws_session_token={keys.session_token}\n"
    )


def set_keys(monkeypatch, keys: Minio) -> None:
    for name, value in keys.environment().items():
        if name != "AWS_ENDPOINT_URL":
            monkeypatch.setenv(name, value)


def hadoop_keys(keys: Minio) -> dict[str, str]:
    return {k: v for k, v in keys.hadoop_settings().items() if k.endswith((".key", ".token"))}


BROKEN = {
    "process": ("credential_process=false", FAILED, "credential_process"),
    "half a key": ("aws_access_key_id=a", USAGE, "aws_secret_access_key"),
    "sso": ("sso_start_url=https://sso.invalid", REFUSED, "sso_start_url"),
    "no source": (f"role_arn={ROLE}", USAGE, "source_profile"),
    "missing source": (f"role_arn={ROLE}\nsource_profile=typo", USAGE, "typo"),
    "circle": (f"role_arn={ROLE}\nsource_profile=NAME", USAGE, "circle"),
    "mfa": (f"role_arn={ROLE}\ncredential_source=EcsContainer\nmfa_serial=1", REFUSED, "mfa_serial"),
    "denied": ("role_arn=forbidden\nweb_identity_token_file=token", FAILED, "AccessDenied"),
    "no token": (f"role_arn={ROLE}\nweb_identity_token_file=absent", FAILED, "absent"),
}


@pytest.mark.parametrize("name", ["default", "lake"])
@pytest.mark.parametrize("fault", BROKEN)
def test_a_profile_that_fails_stops_the_run(table, machine, tmp_path, monkeypatch, name, fault):
    lines, code, words = BROKEN[fault]
    (tmp_path / "config").write_text(f"[profile {name}]\n{lines.replace('NAME', name)}\n")
    monkeypatch.setenv("AWS_PROFILE", name)
    run = table.run("history", expect=code)
    assert run.names(f"'{name}'") and run.names(words)
    assert not machine.store.requests and not machine.agent.count("GET")


def test_only_the_default_profile_may_leave_the_credentials_to_the_machine(
    table, machine, tmp_path, monkeypatch
):
    (tmp_path / "config").write_text("[default]\nregion=us-east-1\n[profile lake]\nregion=us-east-1\n")
    table.run("history")
    monkeypatch.setenv("AWS_PROFILE", "lake")
    assert table.run("history", expect=FAILED).names("'lake'")
    assert (machine.acted_as(), machine.agent.count()) == ({"machine"}, 1)


def test_a_profiles_role_is_assumed_by_its_source(table, machine, keys, tmp_path, monkeypatch):
    role = f"role_arn={ROLE}\nsource_profile=base\nexternal_id=x\nrole_session_name=s\nduration_seconds=900"
    (tmp_path / "config").write_text(f"[profile lake]\n{role}\n[profile base]\n{key_lines(keys['profile'])}")
    monkeypatch.setenv("AWS_PROFILE", "lake")
    table.run("history")
    (asked,) = machine.role_requests()
    assert (
        asked.items()
        >= {"RoleArn": ROLE, "ExternalId": "x", "RoleSessionName": "s", "DurationSeconds": "900"}.items()
    )
    assert keys["profile"].access_key in machine.agent.requests[0].headers["authorization"]
    assert machine.acted_as() == {"role"}


def test_a_web_identity_is_used_or_stops_the_run(table, machine, monkeypatch):
    monkeypatch.setenv("AWS_WEB_IDENTITY_TOKEN_FILE", "token")
    assert table.run("history", expect=USAGE).names("AWS_ROLE_ARN")
    monkeypatch.setenv("AWS_ROLE_ARN", "forbidden")
    assert table.run("history", expect=FAILED).names("AccessDenied")
    monkeypatch.setenv("AWS_ROLE_ARN", ROLE)
    table.run("history")
    assert machine.role_requests()[-1]["WebIdentityToken"] == "a-web-token"
    assert machine.acted_as() == {"role"}


@pytest.mark.parametrize(
    ("providers", "expected"),
    [
        ("a.EnvironmentVariableCredentialsProvider, a.AnonymousAWSCredentialsProvider", "environment"),
        ("a.TemporaryAWSCredentialsProvider,a.EnvironmentVariableCredentialsProvider", "hadoop"),
        ("a.WebIdentityTokenFileCredentialsProvider,\n a.ProfileCredentialsProvider", "profile"),
        ("a.IAMInstanceCredentialsProvider,a.SimpleAWSCredentialsProvider", "machine"),
        ("a.InstanceProfileCredentialsProvider,a.SimpleAWSCredentialsProvider,com.example.Vault", "hadoop"),
        ("a.DefaultCredentialsProvider", "environment"),
        ("a.AnonymousAWSCredentialsProvider,a.SimpleAWSCredentialsProvider", "nobody"),
    ],
)
def test_hadoops_providers_are_tried_in_their_order(
    table, machine, keys, tmp_path, monkeypatch, providers, expected
):
    (tmp_path / "config").write_text(f"[default]\n{key_lines(keys['profile'])}")
    set_keys(monkeypatch, keys["environment"])
    flags = conf({PROVIDERS: providers, **hadoop_keys(keys["hadoop"])}, "")
    table.run("history", *flags, expect=FAILED if expected == "nobody" else 0)
    assert machine.acted_as() == {expected}


@pytest.mark.parametrize(
    ("providers", "code"),
    [
        ("com.example.Vault,a.EnvironmentVariableCredentialsProvider", REFUSED),
        ("a.SystemPropertiesCredentialsProvider", FAILED),
        ("a.AssumedRoleCredentialProvider", USAGE),
    ],
)
def test_nothing_stands_in_for_hadoops_providers(table, machine, keys, monkeypatch, providers, code):
    set_keys(monkeypatch, keys["environment"])
    assert table.run("history", "--conf", f"{PROVIDERS}={providers}", expect=code).names(PROVIDERS)
    assert not machine.store.requests


@pytest.mark.parametrize("name", ["Simple", "Basic", "Temporary"])
def test_hadoops_keys_come_from_the_environment_as_under_spark(table, machine, keys, monkeypatch, name):
    providers = f"a.SystemPropertiesCredentialsProvider,a.{name}AWSCredentialsProvider"
    flags = ("--conf", f"{PROVIDERS}={providers}")
    assert table.run("history", *flags, expect=FAILED).names(PROVIDERS)
    set_keys(monkeypatch, keys["environment"])
    table.run("history", *flags)
    assert machine.acted_as() == {"environment"}


@pytest.mark.parametrize(
    "name", ["AWS_ACCESS_KEY_ID", "aws_profile", "spark.hadoop.AWS_ROLE_ARN", "fs.s3a.stsAssumeRole.arn"]
)
def test_an_identity_that_would_be_ignored_is_refused(table, machine, name):
    run = table.run("history", "--conf", f"{name}=hidden", expect=REFUSED)
    assert name.removeprefix("spark.hadoop.").lower() in (run.stdout + run.stderr).lower()
    assert "hidden" not in run.stdout + run.stderr and not machine.store.requests


def test_hadoops_role_keeps_its_policy_and_its_caller(table, machine, keys):
    role = {
        "arn": ROLE,
        "policy": '{"Statement": []}',
        "session.duration": "30m",
        "credentials.provider": "a.ContainerCredentialsProvider",
    }
    settings = {PROVIDERS: "a.AssumedRoleCredentialProvider", **hadoop_keys(keys["hadoop"])}
    table.run("history", *conf(settings, ""), *conf(role, "fs.s3a.assumed.role."))
    (asked,) = machine.role_requests()
    assert (asked["Policy"], asked["DurationSeconds"]) == (role["policy"], "1800")
    assert keys["machine"].access_key in machine.agent.requests[-1].headers["authorization"]
    assert machine.acted_as() == {"role"}


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("AWS_IAM_ROLE_ARN", ROLE, "role"),
        ("AWS_SKIP_SIGNATURE", "1", "nobody"),
        ("AWS_SKIP_SIGNATURE", "false", "machine"),
    ],
)
def test_the_variables_of_delta_rs(table, machine, monkeypatch, name, value, expected):
    monkeypatch.setenv(name, value)
    table.run("history", expect=FAILED if expected == "nobody" else 0)
    assert machine.acted_as() == {expected}


@pytest.mark.parametrize(
    ("alias", "code"), [("fs.s3a.secret.key", REFUSED), ("javax.jdo.option.password", 0)]
)
def test_a_credential_store_is_refused_if_it_holds_something_for_s3(table, machine, tmp_path, alias, code):
    store = [
        "-storetype",
        "jceks",
        "-keystore",
        "keys.jceks",
        "-storepass",
        "changeit",
        "-keypass",
        "changeit",
    ]
    entry = ["-genseckey", "-alias", alias, "-keyalg", "AES", "-keysize", "128"]
    subprocess.run([PROGRAMS / "keytool", *entry, *store], check=True, capture_output=True)
    setting = f"spark.hadoop.hadoop.security.credential.provider.path=jceks://file{tmp_path}/keys.jceks"
    table.run("history", "--conf", setting, expect=code)
    assert bool(machine.store.requests) == (code == 0)
