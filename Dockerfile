FROM python:3.15-slim

WORKDIR /src
COPY pyproject.toml README.md ./
COPY gatviz gatviz
RUN pip install --no-cache-dir . && useradd --create-home gatviz

USER gatviz
WORKDIR /home/gatviz
# ALLOWED_ORIGINS: the names by which visitors reach the server, separated by commas.
ENV PORT=5006 ALLOWED_ORIGINS=""
EXPOSE 5006
HEALTHCHECK CMD python -c "import urllib.request as u; u.urlopen('http://127.0.0.1:$PORT/health')"
CMD exec gatviz serve --address 0.0.0.0 --port "$PORT" --allow-origin "$ALLOWED_ORIGINS"
