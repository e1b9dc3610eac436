# Build from the repository's root: docker build -f docker/Dockerfile -t pggateway .
FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN go build -tags disable_grpc_modules -trimpath -ldflags "-s -w -X main.version=${VERSION}" -o /out/pggateway ./cmd/pggateway \
    && mkdir /out/warehouse

FROM gcr.io/distroless/base-debian12:nonroot
COPY --from=build /out/pggateway /usr/local/bin/pggateway
COPY --from=build --chown=65532:65532 /out/warehouse /warehouse
USER 65532:65532
# An address other than loopback needs users, so mount a file that has them and set PGGATEWAY_CONFIG.
ENV PGGATEWAY_LISTEN=0.0.0.0:5433 PGGATEWAY_WAREHOUSE=/warehouse
EXPOSE 5433 8080
ENTRYPOINT ["/usr/local/bin/pggateway"]
CMD ["serve"]
