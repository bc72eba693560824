"""Every refusal. The service answers with one as problem+json; the command prints it and exits 2."""

from typing import Any


class TmgradeError(Exception):
    """A refusal with a stable `code`, a `detail` that names the cause, and facts for programs in `extra`."""

    status = 422
    code = "invalid-request"

    def __init__(self, detail: str, *, code: str | None = None, **extra: Any) -> None:
        super().__init__(detail)
        self.detail = detail
        self.code = code or self.code
        self.extra = extra


class UnreadableDocumentError(TmgradeError):
    code = "unreadable-document"


class ProviderFailedError(UnreadableDocumentError):
    """The call failed through no fault of the model, so the reply says nothing about it. Ask again."""

    code = "provider-failed"


class LimitError(UnreadableDocumentError):
    code = "limit-exceeded"


class TooLargeError(LimitError):
    status = 413
    code = "body-too-large"


class UnknownSystemError(TmgradeError):
    code = "unknown-system"


class InvalidGoldError(TmgradeError):
    code = "invalid-gold"


class InvalidCatalogError(TmgradeError):
    code = "invalid-catalog"


class UnauthorizedError(TmgradeError):
    status = 401
    code = "token-required"


class ForbiddenError(TmgradeError):
    status = 403
    code = "forbidden"


class NotFoundError(TmgradeError):
    status = 404
    code = "not-found"


class ConflictError(TmgradeError):
    status = 409
    code = "conflict"


class UnavailableError(TmgradeError):
    """A passing fault of the service. Nothing was stored, and the same request may succeed later."""

    status = 503
    code = "unavailable"
