# A trial: a mock Teamcenter, a gateway (client and scheduler), and modules that share no folder with it.
# No port is published. docs/machines.md has the commands.

x-program: &program
  image: ${TCDISPATCH_IMAGE:-tcdispatch}
  init: true

x-gateway-root: &gateway-root
  <<: *program
  # An installation's identity is tied to its root's host name and path.
  hostname: gateway
  volumes:
    - gateway:/data
    - invitations:/mail
    - ./packaging/compose/transscheduler.properties:/data/Scheduler/conf/transscheduler.properties:ro

services:
  teamcenter:
    <<: *program
    build: .
    entrypoint: [tcmock, --listen, "0.0.0.0:7001", --sample]

  gateway:
    <<: *gateway-root
    command: [run, client, scheduler]
    environment:
      TCDISPATCH_TC_PASSWORD: dcproxy
    restart: unless-stopped
    stop_grace_period: 5m
    depends_on:
      init: {condition: service_completed_successfully}

  worker:
    <<: *program
    command: [run]
    volumes: [worker:/data]
    restart: unless-stopped
    stop_grace_period: 5m
    depends_on:
      join: {condition: service_completed_successfully}

  # The steps that an administrator would type. Each changes nothing when it is repeated.
  init:
    <<: *gateway-root
    command: [init, --tc-url, "http://teamcenter:7001/tc"]
    depends_on: [teamcenter]

  invite:
    <<: *gateway-root
    command: [invite, module, --name, worker, --out, /mail/worker.json]
    depends_on:
      init: {condition: service_completed_successfully}

  join:
    <<: *program
    command: [join, /mail/worker.json]
    volumes: [worker:/data, "invitations:/mail:ro"]
    depends_on:
      invite: {condition: service_completed_successfully}

volumes:
  gateway:
  worker:
  invitations:
