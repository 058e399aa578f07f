# From the repository's root: docker build -f deploy/Dockerfile -t vocerod .
FROM --platform=$BUILDPLATFORM golang:1.27 AS build
ARG TARGETOS TARGETARCH
WORKDIR /src
RUN --mount=type=bind,target=. \
    --mount=type=cache,target=/go/pkg/mod \
    --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags='-s -w' -o /out/vocerod ./cmd/vocerod \
    && mkdir /out/data

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /out/vocerod /usr/local/bin/vocerod
# A new volume takes its owner from the directory that it covers.
COPY --from=build --chown=65532:65532 /out/data /data
USER 65532:65532
WORKDIR /data
EXPOSE 8080 7946
ENTRYPOINT ["/usr/local/bin/vocerod"]
CMD ["serve", "--config", "/etc/vocerod/vocerod.yaml"]
