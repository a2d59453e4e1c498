# Three images, built from the repository's root: cpu (the default), gpu and proxy.

FROM caddy:2-alpine AS proxy
RUN adduser -S -u 10001 proxy && chown -R proxy /data /config
COPY docker/Caddyfile /etc/caddy/Caddyfile
USER proxy
HEALTHCHECK CMD ["wget", "-q", "-O", "/dev/null", "http://127.0.0.1:8081/"]
CMD ["caddy", "run", "--config", "/etc/caddy/Caddyfile"]

# Only Python 3.11 has a face detector that needs no download.
FROM python:3.11-slim-bookworm AS base
ENV PYTHONUNBUFFERED=1 PIP_NO_CACHE_DIR=1 FACETALLY_HOME=/data HF_HOME=/data/models/hub
RUN useradd --uid 10001 --create-home facetally && install -d -o facetally -m 700 /data
COPY . /source
RUN pip install --constraint /source/constraints.txt "/source[servers]"
WORKDIR /data
VOLUME /data

# torch's wheels bring CUDA with them, so the host needs only the driver and its container toolkit.
FROM base AS gpu
RUN pip install --constraint /source/constraints.txt "/source[models]"
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER facetally
HEALTHCHECK --start-period=2m CMD ["sh", "-c", "find /tmp/alive -mmin -1 | grep -q ."]
CMD ["facetally", "worker", "--queue", "gpu", "--alive-file", "/tmp/alive"]

FROM base AS cpu
USER facetally
EXPOSE 8000
HEALTHCHECK --start-period=2m CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz', timeout=5)"]
CMD ["facetally", "web", "--host", "0.0.0.0", "--port", "8000"]
