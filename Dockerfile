FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry,sharing=locked \
    --mount=type=cache,target=/src/target,sharing=locked \
    cargo build --release --locked --bin flashsale && cp target/release/flashsale /usr/local/bin/

FROM debian:bookworm-slim
# The certificates are for webhooks and WeChat, and curl is for health checks.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /usr/local/bin/flashsale /usr/local/bin/
USER 65534:65534
# A container's loopback cannot be published. Keep the admin port private when you publish it.
ENV FLASHSALE_LISTEN=0.0.0.0:8080 FLASHSALE_ADMIN_LISTEN=0.0.0.0:8081
EXPOSE 8080 8081
HEALTHCHECK --interval=5s --timeout=3s --start-period=60s CMD ["curl", "-fsS", "http://127.0.0.1:8081/readyz"]
ENTRYPOINT ["flashsale"]
CMD ["serve"]
