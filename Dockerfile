FROM python:3.11-slim-bookworm AS build
WORKDIR /source
COPY pyproject.toml README.md ./
COPY scripts/constraints.txt ./
COPY app app
COPY schemas schemas
COPY gold gold
# A mirror of Hugging Face, for the model's download.
ARG HF_ENDPOINT
RUN python -m venv /opt/tmgrade \
 && /opt/tmgrade/bin/pip install --no-cache-dir --constraint constraints.txt ".[diagrams,postgres]" \
 && /opt/tmgrade/bin/tmgrade model fetch --model-dir /opt/tmgrade/model \
 && chmod -R a+rX /opt/tmgrade/model

FROM python:3.11-slim-bookworm
# Graphviz's system libraries and a font. Add fonts-noto-cjk for Chinese, Japanese or Korean labels.
RUN apt-get update \
 && apt-get install --yes --no-install-recommends \
      fontconfig-config fonts-liberation libexpat1 libglib2.0-0 libx11-6 libxext6 libxrender1 \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --home-dir /data --no-create-home tmgrade \
 && install --directory --owner tmgrade /data
COPY --from=build /opt/tmgrade /opt/tmgrade
ENV PATH=/opt/tmgrade/bin:$PATH TMGRADE_HOST=0.0.0.0 TMGRADE_PORT=8000 TMGRADE_DB=/data/tmgrade.db \
    TMGRADE_MODEL_DIR=/opt/tmgrade/model ORT_DISABLE_TELEMETRY=1 HF_HUB_DISABLE_TELEMETRY=1
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=10s --start-period=30s \
  CMD ["python", "-m", "tmgrade.server.probe"]
ENTRYPOINT ["tmgrade"]
CMD ["serve"]
