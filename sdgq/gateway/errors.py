"""Errors in the shape that OpenAI's clients read."""

from typing import Any


class ApiError(Exception):
    def __init__(self, status: int, message: str, code: str | None = None, param: str | None = None) -> None:
        super().__init__(message)
        self.status, self.code, self.param = status, code, param

    def body(self) -> dict[str, Any]:
        client_error = "rate_limit_error" if self.status == 429 else "invalid_request_error"
        kind = "server_error" if self.status >= 500 else client_error
        return {"error": {"message": str(self), "type": kind, "param": self.param, "code": self.code}}
