# Three nodes behind HAProxy, and a fourth in the profile "spare". docs/fleet.md says how to start and drain them.
name: tumble

x-node: &node
  image: tumble
  command: [serve]
  restart: unless-stopped
  stop_grace_period: 30s
  read_only: true
  cap_drop: [ALL]

x-settings: &settings
  TUMBLE_TOKEN: ${TUMBLE_TOKEN:?set it to the admin's token}
  TUMBLE_HOST: 0.0.0.0
  TUMBLE_DATA: /data
  TUMBLE_LOG_FORMAT: json

# The game ports have no TLS, so they are published on loopback unless FLEET_GAME_BIND says otherwise.
services:
  haproxy:
    image: haproxy:2.6
    restart: unless-stopped
    ports: ["8443:8443"]
    volumes: ["./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro"]
    secrets: [tls.pem]

  tumble-0:
    <<: *node
    environment:
      <<: *settings
      TUMBLE_PUBLIC_URL: https://${FLEET_HOST:-localhost}:8443/nodes/tumble-0
      TUMBLE_PUBLIC_GAME_URL: tcp://${FLEET_HOST:-localhost}:7410
    ports: ["${FLEET_GAME_BIND:-127.0.0.1}:7410:7401/tcp", "${FLEET_GAME_BIND:-127.0.0.1}:7410:7401/udp"]
    volumes: ["data-0:/data"]

  tumble-1:
    <<: *node
    environment:
      <<: *settings
      TUMBLE_PUBLIC_URL: https://${FLEET_HOST:-localhost}:8443/nodes/tumble-1
      TUMBLE_PUBLIC_GAME_URL: tcp://${FLEET_HOST:-localhost}:7411
    ports: ["${FLEET_GAME_BIND:-127.0.0.1}:7411:7401/tcp", "${FLEET_GAME_BIND:-127.0.0.1}:7411:7401/udp"]
    volumes: ["data-1:/data"]

  tumble-2:
    <<: *node
    environment:
      <<: *settings
      TUMBLE_PUBLIC_URL: https://${FLEET_HOST:-localhost}:8443/nodes/tumble-2
      TUMBLE_PUBLIC_GAME_URL: tcp://${FLEET_HOST:-localhost}:7412
    ports: ["${FLEET_GAME_BIND:-127.0.0.1}:7412:7401/tcp", "${FLEET_GAME_BIND:-127.0.0.1}:7412:7401/udp"]
    volumes: ["data-2:/data"]

  tumble-3:
    <<: *node
    profiles: [spare]
    environment:
      <<: *settings
      TUMBLE_PUBLIC_URL: https://${FLEET_HOST:-localhost}:8443/nodes/tumble-3
      TUMBLE_PUBLIC_GAME_URL: tcp://${FLEET_HOST:-localhost}:7413
    ports: ["${FLEET_GAME_BIND:-127.0.0.1}:7413:7401/tcp", "${FLEET_GAME_BIND:-127.0.0.1}:7413:7401/udp"]
    volumes: ["data-3:/data"]

secrets:
  tls.pem:
    file: ${FLEET_PEM:?set it to a file with the certificate and its key}

volumes:
  data-0:
  data-1:
  data-2:
  data-3:
