version: "2"
run:
  build-tags: [compat]
linters:
  default: standard
  enable: [depguard, errorlint, misspell, nilerr, nolintlint, revive, unconvert]
  settings:
    revive:
      rules:
        - name: exported
          arguments: [disableStutteringCheck]
        - name: package-comments
        - name: error-strings
        - name: indent-error-flow
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,testing.TB"}]
    depguard:
      rules:
        protocol-stands-alone:
          files: ["**/reference/protocol/**", "!$test"]
          deny:
            - {pkg: bothy.example/terminal/reference/device, desc: imports run one way}
            - {pkg: bothy.example/terminal/reference/internal, desc: imports run one way}
            - {pkg: net/http, desc: the protocol packages do no I/O}
            - {pkg: os$, desc: the protocol packages do no I/O}
        device-is-public:
          files: ["**/reference/device/**", "!$test"]
          deny:
            - {pkg: bothy.example/terminal/reference/internal, desc: imports run one way}
        server-cannot-read-streams:
          files: ["**/reference/internal/server/**", "**/reference/cmd/bothy-server/**", "!$test", "!**/servertest/**"]
          deny:
            - {pkg: bothy.example/terminal/reference/protocol/channel, desc: the server has no means to read a stream}
            - {pkg: github.com/flynn/noise, desc: the server has no means to read a stream}
            - {pkg: bothy.example/terminal/reference/device, desc: it would bring in the channel}
            - {pkg: bothy.example/terminal/reference/internal/host, desc: server and host never import each other}
        host-is-apart:
          files: ["**/reference/internal/host/**", "**/reference/cmd/bothy-host/**", "!$test"]
          deny:
            - {pkg: bothy.example/terminal/reference/internal/server, desc: server and host never import each other}
            - {pkg: bothy.example/terminal/reference/internal/host/solo, desc: the production host never runs without account isolation}
        # The folder of a host's package says in which account it runs: see internal/host/host.go.
        host-in-any-account:
          files: ["**/internal/host/{boundary,account,config,layout,location,machine,shell}/**", "!$test"]
          list-mode: lax
          deny: [{pkg: bothy.example/terminal/reference/internal/host, desc: code for every account holds nothing of one}]
          allow:
            - bothy.example/terminal/reference/internal/host/boundary/
            - bothy.example/terminal/reference/internal/host/account
            - bothy.example/terminal/reference/internal/host/config
            - bothy.example/terminal/reference/internal/host/layout
            - bothy.example/terminal/reference/internal/host/location
            - bothy.example/terminal/reference/internal/host/machine
        host-as-root:
          files: ["**/internal/host/asroot/**", "!$test"]
          list-mode: lax
          deny: [{pkg: bothy.example/terminal/reference/internal/host, desc: root runs no code of the service or of a session user}]
          allow:
            - bothy.example/terminal/reference/internal/host/asroot/
            - bothy.example/terminal/reference/internal/host/boundary/
            - bothy.example/terminal/reference/internal/host/account
            - bothy.example/terminal/reference/internal/host/config
            - bothy.example/terminal/reference/internal/host/layout
            - bothy.example/terminal/reference/internal/host/location
            - bothy.example/terminal/reference/internal/host/local # it asks the service for its sessions, and to reload
            - bothy.example/terminal/reference/internal/host/state # it reads which names are spent
        host-as-session-user:
          files: ["**/internal/host/asuser/**", "!$test"]
          list-mode: lax
          deny: [{pkg: bothy.example/terminal/reference/internal/host, desc: a session user runs no code of the service or of root}]
          allow:
            - bothy.example/terminal/reference/internal/host/asuser/
            - bothy.example/terminal/reference/internal/host/account
            - bothy.example/terminal/reference/internal/host/boundary/
            - bothy.example/terminal/reference/internal/host/layout
            - bothy.example/terminal/reference/internal/host/location
            - bothy.example/terminal/reference/internal/host/machine
        host-as-service:
          files: ["**/internal/host/**", "!**/host/{asroot,asuser,solo}/**", "!$test"]
          deny:
            - {pkg: bothy.example/terminal/reference/internal/host/asroot, desc: the service asks root through boundary/manager}
            - {pkg: bothy.example/terminal/reference/internal/host/asuser, desc: the service asks a session user through boundary/wire}
  exclusions:
    presets: [std-error-handling]
    paths: [node_modules]
formatters:
  enable: [gofmt]
