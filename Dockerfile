# Any Debian-like image with Python 3.11 or later and its venv module will do.
ARG BASE=docker.io/library/python:3.13-slim-bookworm

FROM ${BASE} AS build
ENV UV_PROJECT_ENVIRONMENT=/opt/wardrank UV_PYTHON_DOWNLOADS=never UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1
RUN python3 -m venv /opt/uv && /opt/uv/bin/pip install --no-cache-dir uv==0.14.0
WORKDIR /source
# The dependencies come first, so that a change to the source leaves their layer as it is.
COPY pyproject.toml uv.lock ./
RUN /opt/uv/bin/uv sync --frozen --no-default-groups --no-install-project
COPY README.md ./
COPY client/wardrank client/wardrank
COPY core core
COPY schemas schemas
COPY service service
RUN /opt/uv/bin/uv sync --frozen --no-default-groups --no-editable

FROM ${BASE}
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /var/lib/wardrank wardrank \
    && install -d -m 700 -o wardrank -g wardrank /var/lib/wardrank
COPY --from=build /opt/wardrank /opt/wardrank
# All that is written, compiled loops included, goes to this volume and to /tmp.
ENV PATH=/opt/wardrank/bin:$PATH \
    HOME=/var/lib/wardrank \
    WARDRANK_DATA_DIR=/var/lib/wardrank/data \
    NUMBA_CACHE_DIR=/var/lib/wardrank/compiled
VOLUME /var/lib/wardrank
WORKDIR /var/lib/wardrank
USER 10001:10001
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=10s --start-period=90s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/readyz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["wardrank"]
CMD ["serve", "--host", "0.0.0.0"]
