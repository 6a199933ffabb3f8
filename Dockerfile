FROM golang:1.26-alpine AS build
# Where Go's default module proxy is out of reach, pass --build-arg GOPROXY=...
ARG GOPROXY
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags="-s -w" -o /out/tidings ./cmd/tidings

# Alpine brings root certificates for TLS, and wget for health checks.
FROM alpine:3.22
RUN adduser -D -H -u 10001 tidings && install -d -o tidings -m 0700 /data
COPY --from=build /out/tidings /usr/local/bin/tidings
USER 10001
ENV TIDINGS_HTTP_ADDR=:8080 TIDINGS_DATA_DIR=/data
EXPOSE 8080
ENTRYPOINT ["tidings"]
CMD ["serve"]
