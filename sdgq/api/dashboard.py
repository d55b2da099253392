"""rq-dashboard, behind the guard."""

import logging
from typing import Any

from flask import Response, before_render_template, request
from rq_dashboard.cli import make_flask_app
from rq_dashboard.web import setup_rq_connection
from starlette.datastructures import Headers
from werkzeug.serving import make_server

from sdgq.api.session import session
from sdgq.gateway.guard import Guard, url_of
from sdgq.output import redact

log = logging.getLogger(__name__)

_LOG_IN = {"WWW-Authenticate": 'Basic realm="sdgq", charset="UTF-8"'}


def dashboard(host: str, port: int, api_key: str | None, redis_url: str | None) -> None:
    guard = Guard(host, api_key)
    with guard.listen(port) as listener, session(redis_url) as opened:
        app = make_flask_app(config=None, username=None, password=None, url_prefix="")
        app.config["RQ_DASHBOARD_REDIS_URL"] = (opened.url,)
        setup_rq_connection(app)

        @app.before_request  # type: ignore[untyped-decorator]
        def check() -> Response | None:
            if error := guard.refusal(request.method, request.path, Headers(dict(request.headers))):
                return Response(str(error), error.status, _LOG_IN, mimetype="text/plain")
            return None

        @before_render_template.connect_via(app)
        def hide_password(_: object, context: dict[str, Any], **__: object) -> None:
            context["instance_list"] = [redact(opened.url)]  # rq-dashboard would show a `?password=`.

        logging.getLogger("werkzeug").setLevel(logging.WARNING)
        log.info("Dashboard: %s", url_of(listener))
        if api_key:
            log.info("Log in with any name, and the key as the password.")
        make_server(listener.getsockname()[0], port, app, threaded=True, fd=listener.fileno()).serve_forever()
