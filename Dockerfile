FROM python:3.11-slim AS build
WORKDIR /src
COPY pyproject.toml constraints.txt README.md ./
COPY app app
COPY migrations migrations
COPY trainer trainer
COPY wordkiln wordkiln
RUN python -m venv /opt/wordkiln \
    && /opt/wordkiln/bin/pip install --no-cache-dir --constraint constraints.txt ".[japanese,parquet,postgres,s3,thai]"
RUN /opt/wordkiln/bin/wordkiln compile --ship

FROM python:3.11-slim
COPY --from=build /opt/wordkiln /opt/wordkiln
RUN useradd --create-home --uid 10001 wordkiln && install -d -m 700 -o wordkiln /data
USER 10001
# Kernels that the image lacks, such as those for other widths, are kept in the volume.
ENV PATH=/opt/wordkiln/bin:$PATH WORDKILN_DATA_DIR=/data WORDKILN_CACHE_DIR=/data/kernels
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --start-period=120s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
CMD ["wordkiln", "up", "--host", "0.0.0.0", "--port", "8000"]
