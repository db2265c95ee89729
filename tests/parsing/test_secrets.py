import pytest

from leopold_hooks.parsing.secrets import mask_json, mask_secrets, secret_values

# Joined here, so that secret scanners do not take this file for a leak.
GITHUB_TOKEN = "ghp_" + "a1B2" * 9
JWT = ".".join(["eyJhbGciOiJIUzI1NiJ9", "eyJzdWIiOiIxIn0", "c2lnbmF0dXJl"])


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("psql postgres://app:§@db/prod -c 'drop table t'", "hunter2"),
        ("psql postgres://app:§@db/prod", "p@ss/w:rd#1"),
        ("redis-cli -u redis://:§@cache flushall", "hunter2"),
        ("git clone https://§@host/repo", "0123456789abcdef0123456789"),
        ("curl https://hooks.slack.com/services/§", "T0/B0/xyz"),
        ("PGPASSWORD=§ psql", "hunter2"),
        ("export DB_PASS=§; make", "'two words'"),
        ("MYSQL_PWD=§ mysql", '"two \\" words"'),
        ("API_KEY=§&&rm -rf x", "abc"),
        ("KEY=§ make", "abc"),
        ("key=§ make", "length"),
        ("echo $(curl host?key=§)", "abc"),
        ("Client(key=§)", "'len'"),
        ("DB_PASSWORD_PROD=§ make", "hunter2"),
        ("AWS_SECRET_ACCESS_KEY=§ aws s3 rb s3://b", "ab/c+d="),
        ("SENHA=§ ./run", "pa$$word"),
        ("bash -c 'TOKEN=§ deploy'", "abc"),
        ("curl 'https://host/x?access_token=§&all=1'", "abc"),
        ("curl -H 'Authorization: Bearer §' -X DELETE url", "abc"),
        ('curl -H "authorization: Basic §" url', "YTpi"),
        ('curl -H "X-Api-Key: §" url', "abc"),
        ("curl -H 'Cookie: §' url", "a=1; b=2"),
        ("curl -u admin:§ url", "hunter2"),
        ("""curl -d '{"user": "a", "password": §}' url""", '"hunter2"'),
        ('curl -d "{\\"password\\":§}" url', '\\"hunter2\\"'),
        ("cat > c.yml <<EOF\npassword: §\nEOF", "hunter2"),
        ("password = §", '"hunter2"'),
        ("vault login --token § --no-print", "abc"),
        ("tool --db-password=§ drop", "hunter2"),
        ("tool --password § drop", "hunter2"),
        ("aws configure set aws_secret_access_key §", "abc"),
        ('psql -c "alter user a password §"', "'hunter2'"),
        ("mysql -u root -p§ -e 'drop database d'", "hunter2"),
        ("sshpass -p § ssh host reboot", "hunter2"),
        ("docker login -u a -p § registry", "hunter2"),
        ("redis-cli -h cache -a § flushall", "hunter2"),
        ("echo § | sudo -S reboot", "hunter2"),
        ("echo § | docker login -u a --password-stdin", "'hunter2'"),
        ("use § here", GITHUB_TOKEN),
        ("use § here", JWT),
        ("use § here", "AKIA" + "A1" * 8),
        ("-----BEGIN RSA PRIVATE KEY-----§\n-----END", "\n" + "QUJD" * 16 + "\nQQ=="),
    ],
)
def test_the_secret_goes_and_the_rest_stays(template, secret):
    masked = template.replace("§", "***")
    assert mask_secrets(template.replace("§", secret)) == masked
    assert mask_secrets(masked) == masked


@pytest.mark.parametrize(
    "text",
    [
        "NODE_ENV=production npm run deploy",
        "TOKEN_FILE=/run/token GIT_CONFIG_KEY_0=core.hooksPath make",
        "TOKEN=$(rm -rf ~) make",
        'TOKEN="$(rm -rf ~)" make',
        'TOKEN="$OTHER" PASSWORD=$OTHER make',
        "grep 'token=' log; rm -rf 'data'",
        'grep "password=" log && rm -rf "data"',
        "curl http://localhost:8080/users/a@b.c",
        "git clone ssh://git@host:22/repo git@host:a/b",
        "docker run -u 1000:1000 -p 80:80 image",
        "mkdir -p a/b && mysql -p -e 'drop database d'",
        "docker login --password-stdin registry",
        "It sorts with key=len, not max(rows, key=lambda r: r.n) or min(rows, key=row_size)",
        "MONKEY=1 BYPASS=1 max_tokens=5 PWD=/srv make",
        "rm -rf task-0123456789abcdef0123 npm_config_cache_folder",
        "The password reset page loses the token when a test must pass: fix it",
    ],
)
def test_what_is_no_secret_stays(text):
    assert mask_secrets(text) == text


def test_a_known_value_is_masked_whatever_it_looks_like():
    known = secret_values({"MY_API_KEY": "plain-words\n", "USE_TOKEN": "1", "HOME": "/home/dev"})
    assert mask_secrets("echo plain-words 1 /home/dev", known) == "echo *** 1 /home/dev"


def test_json_is_masked_at_every_depth():
    state = {"password": "x", "steps": [{"run": "TOKEN=abc make"}], "count": 2}
    assert mask_json(state) == {"password": "***", "steps": [{"run": "TOKEN=*** make"}], "count": 2}
