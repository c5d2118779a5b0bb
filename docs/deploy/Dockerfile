# From the repository's root: docker build -f docs/deploy/Dockerfile -t lightkeeper .

FROM python:3.11-slim-bookworm AS build
ENV PIP_NO_CACHE_DIR=1 PATH=/opt/lightkeeper/bin:$PATH
WORKDIR /source
COPY requirements.txt .
# PyPI's torch would bring gigabytes of CUDA.
RUN python -m venv /opt/lightkeeper \
    && pip install --no-deps --constraint requirements.txt torch \
        --index-url https://download.pytorch.org/whl/cpu
COPY pyproject.toml README.md ./
COPY lightkeeper.py lightkeeper.py
COPY classifiers classifiers
COPY core core
COPY dashboard dashboard
COPY db db
RUN pip install --constraint requirements.txt '.[research]'

FROM python:3.11-slim-bookworm
# LightGBM needs OpenMP. The home folder holds the built models and libraries' caches.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --no-create-home --home-dir /var/lib/lightkeeper lightkeeper \
    && install -d -m 700 -o lightkeeper -g lightkeeper /var/lib/lightkeeper /var/backups/lightkeeper
COPY --from=build /opt/lightkeeper /opt/lightkeeper
ENV PATH=/opt/lightkeeper/bin:$PATH LIGHTKEEPER_HOME=/var/lib/lightkeeper
USER 10001:10001
WORKDIR /var/lib/lightkeeper
VOLUME /var/lib/lightkeeper
EXPOSE 8501
HEALTHCHECK --start-period=1m --timeout=10s CMD ["python", "-I", "-c", \
    "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8501); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["lightkeeper"]
CMD ["serve", "--host", "0.0.0.0"]
