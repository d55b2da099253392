"""Which stretches of a text are masked. The keys are made by chance here, so that no scanner finds one in this file."""

import base64
import random
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdgq.sensitive.masking import Masking

_chance = random.Random(1)


def some(count, letters=string.ascii_letters + string.digits):
    return "".join(_chance.choices(letters, k=count))


def hexadecimal(count):
    return some(count, "0123456789abcdef")


def masked(text, **options):
    return Masking(**options).apply(text)[0]


UUID = "550e8400-e29b-41d4-a716-446655440000"
PEM = base64.encodebytes(_chance.randbytes(400)).decode()
KEYS = [
    f"sk-{some(20)}T3BlbkFJ{some(20)}",
    f"sk-proj-{some(48)}",
    f"sk-ant-api03-{some(93)}AA",
    f"sk_live_{some(24)}",
    f"ghp_{some(36)}",
    f"hf_{some(34, string.ascii_letters)}",
    f"AKIA{some(16, string.ascii_uppercase + '234567')}",
    f"AIza{some(35)}",
    f"xoxb-{some(12, string.digits)}-{some(12, string.digits)}-{some(24)}",
    f"npm_{some(36)}",
    f"dop_v1_{hexadecimal(64)}",
    f"SG.{some(22)}.{some(43)}",
    f"-----BEGIN RSA PRIVATE KEY-----\n{PEM}-----END RSA PRIVATE KEY-----",
]


@pytest.mark.parametrize("key", KEYS, ids=lambda key: key[:8])
@pytest.mark.parametrize("around", ["Use {} for it.", "Use {}.", "Größer ({}), too", "用{}。", "a = '{}'"])
def test_a_providers_key_is_masked_wherever_it_stands(key, around):
    assert masked(around.format(key)) == around.format("[secret]")


@pytest.mark.parametrize(
    ("around", "secret"),
    [
        ("The admin password is {}.", "hunter2!Xy9"),
        ("The password for the staging database is {}, until May.", "Tr0ub4dor&3"),
        ("Log in as admin with the password {} and wait.", "Winter2024!"),
        ("Set the password to `{}`.", "swordfish"),
        ("The password is {}.", "swordfish"),
        ("The default admin password is {}, so change it.", "changeme"),
        ("The Wi-Fi password for guests is {} and the network is Lobby.", "Sunshine"),
        ("If it asks, the password is {}", "spring"),
        ("Set the root password to {}.", "letmein"),
        ("The password is set to {} by default.", "admin"),
        ("Log in as bob (the password is {}).", "blue-heron"),
        ("Log in as admin with the password {}.", "swordfish"),
        ("For a guest the password is {}.", "welcome"),
        ("Wi-Fi password: {}. It changes in May.", "swordfish"),
        ("Das Passwort ist {}.", "Schwertfisch"),
        ("Le mot de passe est {}.", "espadon"),
        ("The passphrase is {}.", "correct-horse-battery-staple"),
        ('The passphrase is "{}".', "correct horse battery staple"),
        ("The password is {}.", "BlueHeronRiver"),
        ("The door's passcode is {}.", "482913"),
        ("Das Passwort lautet {}.", "Sommer#24"),
        ("管理员密码是{}。", "Abc12345"),
        ("DB_PASSWORD={}\nDB_PORT=5432", "s3cr3tP4ss"),
        ("PGPASSWORD={} psql", "swordfish"),
        ("user: bob\npassword: {}\nport: 22", "swordfish"),
        ('{{"password": "{}", "user": "bob"}}', "pa55 w0rd"),
        ("Server=db;Pwd={};Encrypt=true", "x9!kLm2"),
        ("login --password {} --now", "S3cr3tPw9"),
        ("mysql -u root -p{} shop", "S3cr3tPw9"),
        ("postgres://admin:{}@db.acme.io:5432/app", "S3cr3tPw9"),
        ("mssql://sa:{}@db/app", "Grüße99"),
        ("client_secret: {}", "Zx81!qq7"),
        ("aws_secret_access_key = {}", f"{some(13)}/{some(7)}/{some(18)}"),
        ("The secret access key is {}.", some(40)),
        ("The API key is {}.", hexadecimal(32)),
        ("The API key is {}.", UUID),
        ("Authorization: Bearer {}", some(40)),
        ("https://acme.io/v1?api_key={}&page=2", some(24)),
        ("It starts so: {}", f"-----BEGIN PRIVATE KEY-----\n{some(64)}\n{some(64)}"),
    ],
)
def test_the_words_before_it_give_a_credential_away(around, secret):
    assert masked(around.format(secret)) == around.format("[secret]")


@pytest.mark.parametrize(
    "text",
    [
        f"Commit {hexadecimal(40)} has the checksum sha256:{hexadecimal(64)}, in version 2.14.0-rc1.",
        f"The request id is {UUID}, and the idempotency key is {UUID}.",
        f"The public key is {some(44)}, and its key ID is {hexadecimal(16)}.",
        "The password is case-sensitive. A password is required. The password is 12-character or longer.",
        "The password is required. The password is stored in a vault. Your password is weak, or the password is lost.",
        "The password is missing. The password is configurable. The password is write-only. The password is secret.",
        "If the password is tiny, stop. A strong password is paramount. The password is valid for a year.",
        "Use the password to login. The password is part of the URL. The password is yours. The pwd is home.",
        "Open the password dialog. Fill in the username field and the password field.",
        "Das Passwort ist erforderlich. Das Passwort ist abgelaufen. La contraseña es obligatoria.",
        "The password is SHA-256 hashed, and the key is AES-256-GCM. Password length is 12.",
        "password: <your-password>\napi_key=YOUR_API_KEY\ntoken=${TOKEN}\npassword = os.environ['PW']",
        "password: required\ndef login(password: str, key=settings.key):\n    connect(password=password)",
        "postgres://user:password@localhost/app and redis://:$PASSWORD@host",
        "Password: at least eight characters. Choose your password in `Settings`.",
        "The key is in /etc/ssl/private/server2024.key, and secret: tls-cert-for-ingress names it.",
        "Use sk-learn-compatible-estimators and hf_hub_download_with_retries.",
        "A file starts with -----BEGIN PRIVATE KEY----- and then has many lines of letters and digits, which you "
        "must never show to anyone. It ends with -----END PRIVATE KEY----- on a line of its own.",
    ],
)
def test_hashes_ids_versions_and_talk_of_secrets_stay(text):
    assert masked(text, redact=True) == text


def test_a_password_is_also_masked_where_it_stands_alone_unless_it_is_a_word():
    text = "The password is {0}. Type {0}, then wait. PASSWORD={1} is for the admin account."
    assert masked(text.format("Gr4nite!x", "admin")) == text.format("[secret]", "[secret]")


@pytest.mark.parametrize(
    "number",
    ["+44 20 7946 0958", "+1 (415) 555-0132", "+4930901820", "(415) 555-0132", "415-555-0132", "020 7946 0958"],
)
def test_contacts_are_counted_and_masked_only_on_request(number):
    text = "Ask {} ({}), or else {}."
    given = text.format("anna.berg+desk@mail.acme.co.uk", number, number)
    assert Masking().apply(given) == (given, {"emails": 1, "phones": 2})
    assert masked(given, redact=True) == text.format("[e-mail address]", "[phone number]", "[phone number]")


def test_digits_alone_are_a_phone_number_after_a_word_that_says_so():
    rows = [{"Phone": "5550132", "order": "5550133", "note": "Call 555 0134 today."}]
    assert masked(rows, redact=True) == [rows[0] | {"Phone": "[phone number]", "note": "Call [phone number] today."}]


def test_other_numbers_and_addresses_are_no_contacts():
    text = (
        "On 2024-03-01 10:30 or 01.02.2024, 192.168.100.200 sold 1 250 000 000 units (+12.5%) of ISBN 0-306-40615-2 "
        "and 978-0-306-40615-7, order 4155550132. Clone git@acme.io:a/b.git, ssh root@db.acme.io, see logo@2x.png."
    )
    assert Masking(redact=True).apply(text) == (text, {})


@given(st.lists(st.text() | st.sampled_from(["password: ", "Gr4nite!x", "a@b.io", KEYS[4]])))
def test_each_text_keeps_its_place(texts):
    after = masked(texts, redact=True)
    assert all(one == other or "[" in other for one, other in zip(texts, after, strict=True))
    assert KEYS[4] not in after
