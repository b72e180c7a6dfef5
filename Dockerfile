# Two images:
#   docker build --target core  -t trawl .         dispatcher, mapper and trawl
#   docker build --target agent -t trawl-agent .   agent-worker and trawl, with Chromium and fonts
# Both have Tesseract, which reads scans in English. For more languages, name Debian's packages:
#   --build-arg OCR_PACKAGES='tesseract-ocr-deu tesseract-ocr-chi-sim'

ARG GO_IMAGE=golang:1.26-trixie
# It must be Debian, or have Debian's packages.
ARG BASE_IMAGE=debian:trixie-slim

FROM --platform=$BUILDPLATFORM $GO_IMAGE AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY cmd cmd
COPY internal internal
COPY pkg pkg
ARG TARGETARCH
RUN --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -ldflags=-s -o /out/ ./cmd/...

FROM $BASE_IMAGE AS base
ARG OCR_PACKAGES=
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates tini tesseract-ocr $OCR_PACKAGES \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /tmp --no-create-home trawl
# /tmp is all that a role writes to, so the root can be read-only.
ENV HOME=/tmp
WORKDIR /tmp
# tini reaps the processes that a dead browser leaves behind.
ENTRYPOINT ["tini", "--"]

FROM base AS agent
RUN apt-get update \
    && apt-get install -y --no-install-recommends chromium-headless-shell \
        fonts-liberation fonts-noto-core fonts-noto-cjk fonts-noto-color-emoji \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /out/agent-worker /out/trawl /usr/local/bin/
# Chromium's sandbox needs user namespaces. A container's default seccomp profile denies
# them, and k8s/seccomp/chromium.json allows them. Where they are denied, the browser
# runs without its sandbox, and the log and `trawl doctor` say so.
ENV TRAWL_BROWSER_SANDBOX=preferred
USER 10001:10001
CMD ["agent-worker"]

FROM base AS core
COPY --from=build /out/dispatcher /out/mapper /out/trawl /usr/local/bin/
USER 10001:10001
CMD ["trawl", "--help"]
