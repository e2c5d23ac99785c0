"""Every setting. Each is the environment variable `WARDRANK_` plus its name in capitals."""

import re
from pathlib import Path

import psutil
from croniter import croniter
from pydantic import Field, PositiveFloat, PositiveInt, SecretStr, field_validator, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from schemas.hospital.hooks import CdsClient, Origin, WebAddress
from schemas.keys import Role

MEBIBYTE = 2**20
CGROUP = Path("/sys/fs/cgroup")


def memory_bytes() -> int:
    """The container's limit, under either version of cgroups, or else the machine's memory."""
    files = (CGROUP / "memory.max", CGROUP / "memory/memory.limit_in_bytes")
    limits = [file.read_text().strip() for file in files if file.exists()]
    return min([psutil.virtual_memory().total, *(int(text) for text in limits if text.isdigit())])


class SharedSettings(BaseSettings):
    """What the server and its local command line agree on."""

    model_config = SettingsConfigDict(
        env_prefix="WARDRANK_", env_ignore_empty=True, hide_input_in_errors=True
    )

    data_dir: Path = Path("~/.wardrank")
    admin_key: SecretStr | None = None

    @field_validator("data_dir")
    @classmethod
    def _absolute(cls, folder: Path) -> Path:
        return folder.expanduser().absolute()

    @property
    def admin_key_file(self) -> Path:
        return self.data_dir / "admin.key"


class Settings(SharedSettings):
    database_url: SecretStr | None = None
    blob_url: str | None = None

    max_upload_bytes: PositiveInt = 2048 * MEBIBYTE
    max_rows: PositiveInt = 100_000_000
    max_columns: PositiveInt = 5_000
    max_cases: PositiveInt = 100_000
    max_request_bytes: PositiveInt = 64 * MEBIBYTE
    max_json_depth: int = Field(default=32, ge=1, le=200)  # the parser goes no deeper
    max_queued_jobs: PositiveInt = 100
    requests_per_minute: PositiveInt = 6_000
    body_idle_seconds: PositiveFloat = 60

    job_seconds: PositiveFloat = 6 * 3600
    job_memory_bytes: PositiveInt = Field(default_factory=lambda: memory_bytes() * 3 // 4)
    job_retention_days: PositiveFloat = 400
    idle_process_seconds: PositiveFloat = 120
    lost_job_seconds: PositiveFloat = 15
    outage_seconds: PositiveFloat = 300
    drain_seconds: PositiveInt = 20
    file_processes: PositiveInt = 2
    model_cache_bytes: PositiveInt = 512 * MEBIBYTE

    check_schedule: str = "7 * * * *"
    alert_webhook: SecretStr | None = None

    oidc_issuer: str | None = None
    oidc_audience: str | None = None
    oidc_jwks_url: str | None = None
    oidc_roles_claim: str = "roles"
    oidc_roles: dict[str, Role] = {}
    oidc_client_id: str | None = None
    oidc_client_secret: SecretStr | None = None
    oidc_authorization_url: WebAddress | None = None
    oidc_token_url: WebAddress | None = None
    oidc_scopes: str = "openid profile"

    public_url: WebAddress | None = None
    cds_clients: list[CdsClient] = []
    fhir_servers: list[WebAddress] = []
    fhir_seconds: PositiveFloat = 5
    cors_origins: list[Origin] = []

    @field_validator("check_schedule")
    @classmethod
    def _is_cron(cls, schedule: str) -> str:
        if not croniter.is_valid(schedule, second_at_beginning=True):
            raise ValueError("give a cron schedule, such as `7 * * * *`")
        return schedule

    @field_validator("alert_webhook")
    @classmethod
    def _is_web_address(cls, url: SecretStr | None) -> SecretStr | None:
        if url and not re.fullmatch(r"https?://[^\s/?#]+\S*", url.get_secret_value()):
            raise ValueError("give an address that starts with http:// or https://")
        return url

    @model_validator(mode="after")
    def _tokens_have_an_audience(self) -> "Settings":
        if self.cds_clients and not self.public_url:
            raise ValueError(
                "WARDRANK_CDS_CLIENTS needs WARDRANK_PUBLIC_URL, the address that tokens are for"
            )
        return self

    @model_validator(mode="after")
    def _oidc_is_whole(self) -> "Settings":
        parts = (self.oidc_issuer, self.oidc_audience, self.oidc_jwks_url, self.oidc_roles)
        if any(parts) and not all(parts):
            raise ValueError(
                "OpenID Connect needs all of WARDRANK_OIDC_ISSUER, WARDRANK_OIDC_AUDIENCE, "
                "WARDRANK_OIDC_JWKS_URL and WARDRANK_OIDC_ROLES"
            )
        return self

    @model_validator(mode="after")
    def _staff_sign_in_is_whole(self) -> "Settings":
        parts = (self.oidc_client_id, self.oidc_authorization_url, self.oidc_token_url)
        if any(parts) and not all((*parts, self.oidc_issuer, self.public_url)):
            raise ValueError(
                "Signing in to the console through OpenID Connect needs all of "
                "WARDRANK_OIDC_CLIENT_ID, WARDRANK_OIDC_AUTHORIZATION_URL, "
                "WARDRANK_OIDC_TOKEN_URL, WARDRANK_OIDC_ISSUER and WARDRANK_PUBLIC_URL"
            )
        return self
