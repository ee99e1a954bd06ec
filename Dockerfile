FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags '-s -w' -o /out/crawlbrake ./cmd/crawlbrake && mkdir /out/empty

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/crawlbrake /usr/bin/crawlbrake
COPY --from=build --chown=65532:65532 /out/empty /var/lib/crawlbrake
COPY --from=build --chown=65532:65532 /out/empty /tmp
COPY packaging/docker.yaml /etc/crawlbrake/crawlbrake.yaml
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["/usr/bin/crawlbrake"]
CMD ["serve", "--config", "/etc/crawlbrake/crawlbrake.yaml"]
