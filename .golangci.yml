version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - misspell
    - nolintlint
    - unconvert
    - unparam
    - usestdlibvars
  exclusions:
    presets: [std-error-handling]
  settings:
    # Imports run one way:
    # cmd, integration > plugintest > direct, indirect > gateway's services > plugins > gateway's Teamcenter packages.
    depguard:
      rules:
        tcmock:
          files: ["${config-path}/tcmock/**", "!$test"]
          list-mode: lax
          allow: [github.com/tcdispatch/tcdispatch/tcmock]
          deny:
            - {pkg: github.com/tcdispatch/tcdispatch, desc: the mock must not share a mistake with the bindings}
        teamcenter:
          files:
            - "${config-path}/gateway/pace/**"
            - "${config-path}/gateway/soa/**"
            - "${config-path}/gateway/fms/**"
            - "${config-path}/gateway/datasets/**"
            - "${config-path}/gateway/request/**"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/tcdispatch/tcdispatch/gateway/pace
            - github.com/tcdispatch/tcdispatch/gateway/soa
            - github.com/tcdispatch/tcdispatch/gateway/fms
            - github.com/tcdispatch/tcdispatch/gateway/datasets
            - github.com/tcdispatch/tcdispatch/gateway/request
          deny:
            - {pkg: github.com/tcdispatch/tcdispatch, desc: the Teamcenter packages are the lowest layer}
        plugins:
          files: ["${config-path}/plugins/**", "!${config-path}/plugins/plugintest/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/tcdispatch/tcdispatch/gateway/pace
            - github.com/tcdispatch/tcdispatch/gateway/soa
            - github.com/tcdispatch/tcdispatch/gateway/fms
            - github.com/tcdispatch/tcdispatch/gateway/datasets
            - github.com/tcdispatch/tcdispatch/gateway/request
            - github.com/tcdispatch/tcdispatch/plugins
          deny:
            - {pkg: github.com/tcdispatch/tcdispatch/plugins/plugintest, desc: plugintest stands above the kits}
            - {pkg: github.com/tcdispatch/tcdispatch, desc: plugins stands on the Teamcenter packages alone}
            - {pkg: github.com/nats-io, desc: an author's binary carries no NATS}
        services:
          files: ["${config-path}/gateway/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/tcdispatch/tcdispatch/direct, desc: the kits stand above the services}
            - {pkg: github.com/tcdispatch/tcdispatch/indirect, desc: cmd hands the basic pair to the client}
            - {pkg: github.com/tcdispatch/tcdispatch/plugins/plugintest, desc: plugintest stands above the services}
            - {pkg: github.com/tcdispatch/tcdispatch/tcmock, desc: the gateway does not know the mock}
            - {pkg: github.com/tcdispatch/tcdispatch/integration, desc: integration is the top layer}
        kits:
          files: ["${config-path}/direct/**", "${config-path}/indirect/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/tcdispatch/tcdispatch/gateway/pace
            - github.com/tcdispatch/tcdispatch/gateway/soa
            - github.com/tcdispatch/tcdispatch/gateway/fms
            - github.com/tcdispatch/tcdispatch/gateway/datasets
            - github.com/tcdispatch/tcdispatch/gateway/request
            - github.com/tcdispatch/tcdispatch/plugins
            - github.com/tcdispatch/tcdispatch/direct
            - github.com/tcdispatch/tcdispatch/indirect
          deny:
            - {pkg: github.com/tcdispatch/tcdispatch/plugins/plugintest, desc: plugintest stands above the kits}
            - {pkg: github.com/tcdispatch/tcdispatch, desc: the kits import no service}
            - {pkg: github.com/nats-io, desc: an author's binary carries no NATS}

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
