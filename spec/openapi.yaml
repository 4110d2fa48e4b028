openapi: 3.1.0
info:
  title: bothy-terminal/1
  version: '1'
  license: {name: Apache-2.0, identifier: Apache-2.0}
  description: |
    The HTTP API of a bothy-terminal/1 server. The chapters 14-http-api.md and 15-identity.md give the rules that a
    schema cannot.

    The operations tagged hosts, sessions, grants and step-up are the protocol's, and the same on every server. The
    others are the reference server's.

    No member is ever null. A server refuses a request with a member that is not listed here; a client should ignore
    such a member in an answer. An *owner's change* needs an owner with a step-up of the last five minutes.
servers:
  - url: '{server}/api/v1'
    variables:
      server: {default: 'http://localhost:8420', description: 'The public URL, which may have a path.'}
security:
  - {accessToken: [], proof: []}
  - {console: []}
tags:
  - {name: hosts, description: Pairing and managing hosts.}
  - {name: sessions, description: Terminal sessions and their streams.}
  - {name: grants, description: Who may open a terminal on which host.}
  - {name: step-up, description: Showing that the person is present.}
  - {name: limits, description: 'The extension limits: see 25-limits.md.'}
  - {name: lock, description: 'The extension lock: see 27-lock.md.'}
  - {name: access, description: Who could open a terminal and what stands in the way.}
  - {name: login, description: Getting and ending a login.}
  - {name: approvals, description: Requests of a native device that a person decides in a browser.}
  - {name: people, description: People and groups and their invitations.}
  - {name: credentials, description: Devices and logins; passkeys; the tokens of agents and apps.}
  - {name: audit, description: The record of changes and denials.}

paths:
  /hosts:
    get:
      operationId: listHosts
      tags: [hosts]
      summary: List the hosts that the caller can see
      parameters:
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Match'
      responses:
        '200':
          description: OK.
          content: {application/json: {schema: {$ref: '#/components/schemas/HostPage'}}}
        default: {$ref: '#/components/responses/Problem'}
    post:
      operationId: createHost
      tags: [hosts]
      summary: Add a host and get its pairing code
      description: An owner's change. 409 conflict with name_taken.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/CreateHostRequest'}}}
      responses:
        '201':
          description: Created.
          content: {application/json: {schema: {$ref: '#/components/schemas/PairingCode'}}}
        default: {$ref: '#/components/responses/Problem'}

  /hosts/pair:
    post:
      operationId: pairHost
      tags: [hosts]
      summary: Redeem a pairing code with the host's new keys
      description: Every unusable code gets the same 401.
      security: []
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/PairRequest'}}}
      responses:
        '201':
          description: Created.
          content: {application/json: {schema: {$ref: '#/components/schemas/Paired'}}}
        default: {$ref: '#/components/responses/Problem'}

  /hosts/connect:
    get:
      operationId: connectHost
      tags: [hosts]
      summary: Open a host's control connection
      security: []
      responses:
        '101': {description: A WebSocket; see 08-websocket.md.}
        default: {$ref: '#/components/responses/Problem'}

  /hosts/{id}:
    parameters:
      - $ref: '#/components/parameters/ID'
    get:
      operationId: getHost
      tags: [hosts]
      summary: Get a host
      responses:
        '200':
          description: OK.
          content: {application/json: {schema: {$ref: '#/components/schemas/Host'}}}
        default: {$ref: '#/components/responses/Problem'}
    patch:
      operationId: updateHost
      tags: [hosts]
      summary: Change a host's name, assignee or session users
      description: >-
        An owner's change. 409 conflict with name_taken or session_user_taken; 400 with the field code
        session_user_not_on_host.
      parameters:
        - $ref: '#/components/parameters/IfMatch'
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/UpdateHostRequest'}}}
      responses:
        '200':
          description: OK.
          content: {application/json: {schema: {$ref: '#/components/schemas/Host'}}}
        default: {$ref: '#/components/responses/Problem'}

  /hosts/{id}/pairing-code:
    parameters:
      - $ref: '#/components/parameters/ID'
    post:
      operationId: renewPairingCode
      tags: [hosts]
      summary: Discard a host's keys and get a new pairing code
      description: An owner's change.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/ReasonRequest'}}}
      responses:
        '201':
          description: Created.
          content: {application/json: {schema: {$ref: '#/components/schemas/PairingCode'}}}
        default: {$ref: '#/components/responses/Problem'}

  /hosts/{id}/confirm:
    parameters:
      - $ref: '#/components/parameters/ID'
    post:
      operationId: confirmHost
      tags: [hosts]
      summary: Activate a paired host by its fingerprint
      description: An owner's change. 409 fingerprint_mismatch has attempts_remaining; 409 i6_violation.
      parameters:
        - $ref: '#/components/parameters/IfMatch'
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/ConfirmHostRequest'}}}
      responses:
        '200':
          description: OK.
          content: {application/json: {schema: {$ref: '#/components/schemas/Host'}}}
        default: {$ref: '#/components/responses/Problem'}

  /hosts/{id}/llm-credentials:
    parameters:
      - $ref: '#/components/parameters/ID'
    put:
      operationId: declareLLMCredentials
      tags: [hosts]
      summary: Declare whose LLM login a host holds
      description: An owner's change. 409 i6_violation.
      parameters:
        - $ref: '#/components/parameters/IfMatch'
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/LLMCredentialsRequest'}}}
      responses:
        '200':
          description: OK.
          content: {application/json: {schema: {$ref: '#/components/schemas/Host'}}}
        default: {$ref: '#/components/responses/Problem'}

  /hosts/{id}/state:
    parameters:
      - $ref: '#/components/parameters/ID'
    post:
      operationId: setHostState
      tags: [hosts]
      summary: Disable, enable or retire a host
      description: An owner's change. 409 invalid_state_transition.
      parameters:
        - $ref: '#/components/parameters/IfMatch'
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/HostStateRequest'}}}
      responses:
        '200':
          description: OK.
          content: {application/json: {schema: {$ref: '#/components/schemas/Host'}}}
        default: {$ref: '#/components/responses/Problem'}

  /hosts/{id}/terminal/sessions:
    parameters:
      - $ref: '#/components/parameters/ID'
    post:
      operationId: openSession
      tags: [sessions]
      summary: Open a terminal session
      description: >-
        Spends a step-up. 13-authorization.md lists the refusals in their order. With exec or exec-pty in the header
        Bothy-Extensions, the session runs a command; see 26-exec.md.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/OpenRequest'}}}
      responses:
        '201':
          description: Created.
          content: {application/json: {schema: {$ref: '#/components/schemas/SessionGrant'}}}
        default: {$ref: '#/components/responses/Problem'}

  /hosts/sessions/{id}/stream:
    parameters:
      - $ref: '#/components/parameters/ID'
    get:
      operationId: connectData
      tags: [sessions]
      summary: Open a host's data connection for a session
      security: []
      responses:
        '101': {description: A WebSocket; see 08-websocket.md.}
        default: {$ref: '#/components/responses/Problem'}

  /terminal/sessions:
    get:
      operationId: listSessions
      tags: [sessions]
      summary: List one's own sessions, or all for an owner
      parameters:
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Match'
        - {name: host_id, in: query, schema: {$ref: '#/components/schemas/ID'}}
        - {name: state, in: query, schema: {$ref: '#/components/schemas/SessionState'}}
        - $ref: '#/components/parameters/With'
        - name: order
          in: query
          description: The reference server's. By the time of opening; asc if left out.
          schema: {type: string, enum: [asc, desc]}
      responses:
        '200':
          description: OK.
          content: {application/json: {schema: {$ref: '#/components/schemas/SessionPage'}}}
        default: {$ref: '#/components/responses/Problem'}

  /terminal/sessions/{id}:
    parameters:
      - $ref: '#/components/parameters/ID'
    get:
      operationId: getSession
      tags: [sessions]
      summary: Get a session
      parameters:
        - $ref: '#/components/parameters/With'
      responses:
        '200':
          description: OK.
          content: {application/json: {schema: {$ref: '#/components/schemas/Session'}}}
        default: {$ref: '#/components/responses/Problem'}

  /terminal/sessions/{id}/attach:
    parameters:
      - $ref: '#/components/parameters/ID'
    post:
      operationId: attachSession
      tags: [sessions]
      summary: Attach to one's own session
      description: >-
        Spends a step-up, except for a quick reattach. A closed session gives 409 invalid_state_transition.
        One of another kind than the attach asks for gives 403 terminal_denied with exec_mismatch.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/AttachRequest'}}}
      responses:
        '200':
          description: OK.
          content: {application/json: {schema: {$ref: '#/components/schemas/SessionGrant'}}}
        default: {$ref: '#/components/responses/Problem'}

  /terminal/sessions/{id}/close:
    parameters:
      - $ref: '#/components/parameters/ID'
    post:
      operationId: closeSession
      tags: [sessions]
      summary: End a session and its processes
      description: For another person's session it is an owner's change.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/ReasonRequest'}}}
      responses:
        '200':
          description: OK.
          content: {application/json: {schema: {$ref: '#/components/schemas/Session'}}}
        default: {$ref: '#/components/responses/Problem'}

  /terminal/sessions/{id}/stream:
    parameters:
      - $ref: '#/components/parameters/ID'
    get:
      operationId: connectStream
      tags: [sessions]
      summary: Open a device's stream for a session
      description: The credential goes into identify. A foreign Origin gets 403.
      security: []
      responses:
        '101': {description: A WebSocket; see 08-websocket.md.}
        default: {$ref: '#/components/responses/Problem'}

  /hosts/{id}/limits:
    parameters:
      - $ref: '#/components/parameters/ID'
    get:
      operationId: getHostLimits
      tags: [limits]
      summary: Get a host's limits
      responses:
        '200':
          description: OK.
          content: {application/json: {schema: {$ref: '#/components/schemas/HostLimits'}}}
        default: {$ref: '#/components/responses/Problem'}
    put:
      operationId: setHostLimits
      tags: [limits]
      summary: Set a host's limits, for running sessions too
      description: An owner's change. 400 with the field code above_ceiling.
      parameters:
        - $ref: '#/components/parameters/IfMatch'
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/HostLimitsRequest'}}}
      responses:
        '200':
          description: OK.
          content: {application/json: {schema: {$ref: '#/components/schemas/HostLimits'}}}
        default: {$ref: '#/components/responses/Problem'}

  /terminal/sessions/{id}/name:
    parameters:
      - $ref: '#/components/parameters/ID'
    put:
      operationId: nameSession
      tags: [limits]
      summary: Name one's own session, or take its name away
      description: 409 conflict with name_taken. The answer is as with=limits gives it.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/SessionNameRequest'}}}
      responses:
        '200':
          description: OK.
          content: {application/json: {schema: {$ref: '#/components/schemas/Session'}}}
        default: {$ref: '#/components/responses/Problem'}

  /preview:
    post:
      operationId: previewChange
      tags: [limits]
      summary: Ask which sessions a request would end, without making it
      description: It carries the If-Match of that request, and needs no step-up.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/PreviewRequest'}}}
      responses:
        '200':
          description: OK.
          content: {application/json: {schema: {$ref: '#/components/schemas/Preview'}}}
        default: {$ref: '#/components/responses/Problem'}

  /lock/statements:
    get:
      operationId: readLockLog
      tags: [lock]
      summary: Read up to 100 statements of the log
      parameters:
        - {name: after, in: query, description: The seq of the last statement that the reader has., schema: {$ref: '#/components/schemas/Count'}}
      responses:
        '200':
          description: OK.
          content: {application/json: {schema: {$ref: '#/components/schemas/LockLog'}}}
        default: {$ref: '#/components/responses/Problem'}
    post:
      operationId: appendLockLog
      tags: [lock]
      summary: Add statements to the log, all or none
      description: An owner's change. 409 conflict with lock_moved if they do not follow the last statement (LCK-20).
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/LockAppendRequest'}}}
      responses:
        '200':
          description: OK.
          content: {application/json: {schema: {$ref: '#/components/schemas/LockLog'}}}
        default: {$ref: '#/components/responses/Problem'}

  /access:
    get:
      operationId: listAccess
      tags: [access]
      summary: List who could open a terminal on a host, or where a person could, and why not
      description: |
        With host_id alone, an owner gets an item for each person. Otherwise there is one for each host, and user_id
        defaults to the caller. Anyone but an owner gets only their own items, for the hosts that they can see.
      parameters:
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/Limit'
        - {name: host_id, in: query, schema: {$ref: '#/components/schemas/ID'}}
        - {name: user_id, in: query, schema: {$ref: '#/components/schemas/ID'}}
      responses:
        '200':
          description: OK.
          content: {application/json: {schema: {$ref: '#/components/schemas/AccessPage'}}}
        default: {$ref: '#/components/responses/Problem'}

  /hosts/{id}/free-accounts:
    parameters:
      - $ref: '#/components/parameters/ID'
    get:
      operationId: listFreeAccounts
      tags: [access]
      summary: List the reported session users that have never been assigned
      description: For owners. Anyone else gets 404.
      responses:
        '200':
          description: OK.
          content: {application/json: {schema: {$ref: '#/components/schemas/FreeAccounts'}}}
        default: {$ref: '#/components/responses/Problem'}

  /grants:
    get:
      operationId: listGrants
      tags: [grants]
      summary: List one's own grants in force, or all for an owner
      parameters:
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Match'
      responses:
        '200':
          description: OK.
          content: {application/json: {schema: {$ref: '#/components/schemas/GrantPage'}}}
        default: {$ref: '#/components/responses/Problem'}
    post:
      operationId: createGrant
      tags: [grants]
      summary: Let a person or a group open terminals on a host
      description: An owner's change. One that repeats a grant in force is answered with that grant (AUZ-18). 409 i6_violation.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/GrantRequest'}}}
      responses:
        '201':
          description: Created.
          content: {application/json: {schema: {$ref: '#/components/schemas/Grant'}}}
        default: {$ref: '#/components/responses/Problem'}

  /grants/{id}/revoke:
    parameters:
      - $ref: '#/components/parameters/ID'
    post:
      operationId: revokeGrant
      tags: [grants]
      summary: Revoke a grant and end the sessions that rest on it
      description: An owner's change.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/ReasonRequest'}}}
      responses:
        '200':
          description: OK.
          content: {application/json: {schema: {$ref: '#/components/schemas/Grant'}}}
        default: {$ref: '#/components/responses/Problem'}

  /auth/step-up/challenge:
    post:
      operationId: stepUpChallenge
      tags: [step-up]
      summary: Get a challenge for one step-up
      responses:
        '200':
          description: OK.
          content: {application/json: {schema: {$ref: '#/components/schemas/StepUpChallenge'}}}
        default: {$ref: '#/components/responses/Problem'}

  /auth/step-up/device-key:
    post:
      operationId: stepUpByDeviceKey
      tags: [step-up]
      summary: Step up with a native device's step-up key
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/DeviceKeyStepUpRequest'}}}
      responses:
        '200':
          description: OK.
          content: {application/json: {schema: {$ref: '#/components/schemas/StepUp'}}}
        default: {$ref: '#/components/responses/Problem'}

  /auth/step-up/passkey:
    post:
      operationId: stepUpByPasskey
      tags: [step-up]
      summary: Step up with a passkey that verifies its user
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/PasskeyStepUpRequest'}}}
      responses:
        '200':
          description: OK.
          content: {application/json: {schema: {$ref: '#/components/schemas/StepUp'}}}
        default: {$ref: '#/components/responses/Problem'}

  /auth/enrol:
    post:
      operationId: enrol
      tags: [login]
      summary: Log a native device in with an invitation
      description: The proof's key becomes the device's DPoP key. Every unusable code gets the same 401.
      security: [{proof: []}]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/EnrolRequest'}}}
      responses:
        '201':
          description: Created.
          content: {application/json: {schema: {$ref: '#/components/schemas/Tokens'}}}
        default: {$ref: '#/components/responses/Problem'}

  /auth/login:
    post:
      operationId: askForLogin
      tags: [login]
      summary: Ask for a login that a person approves in a browser
      description: The device shows the url and the code, and then waits.
      security: [{proof: []}]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/LoginApprovalRequest'}}}
      responses:
        '201':
          description: Created.
          content: {application/json: {schema: {$ref: '#/components/schemas/Approval'}}}
        default: {$ref: '#/components/responses/Problem'}

  /auth/login/{id}/wait:
    parameters:
      - $ref: '#/components/parameters/ID'
    post:
      operationId: waitForLogin
      tags: [login]
      summary: Wait for the decision on a login
      description: Answers within 20 seconds. While the state is pending, the device asks again.
      security: [{proof: []}]
      responses:
        '200':
          description: OK.
          content: {application/json: {schema: {$ref: '#/components/schemas/ApprovalOutcome'}}}
        default: {$ref: '#/components/responses/Problem'}

  /auth/refresh:
    post:
      operationId: refresh
      tags: [login]
      summary: Get a new access token
      security: [{proof: []}]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/RefreshRequest'}}}
      responses:
        '200':
          description: OK.
          content: {application/json: {schema: {$ref: '#/components/schemas/Tokens'}}}
        default: {$ref: '#/components/responses/Problem'}

  /auth/invitation/challenge:
    post:
      operationId: invitationChallenge
      tags: [login]
      summary: Begin to register a passkey with an invitation
      description: >-
        The options are for navigator.credentials.create, and hold the person's name. The invitation is not used up.
      security: []
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/InvitationChallengeRequest'}}}
      responses:
        '200':
          description: OK.
          content: {application/json: {schema: {$ref: '#/components/schemas/PasskeyChallenge'}}}
        default: {$ref: '#/components/responses/Problem'}

  /auth/invitation/accept:
    post:
      operationId: acceptInvitation
      tags: [login]
      summary: Register the passkey and log the browser in
      description: Sets the cookie.
      security: []
      parameters:
        - $ref: '#/components/parameters/ConsoleRequest'
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/AcceptInvitationRequest'}}}
      responses:
        '200':
          description: OK.
          content: {application/json: {schema: {$ref: '#/components/schemas/Me'}}}
        default: {$ref: '#/components/responses/Problem'}

  /auth/console/challenge:
    post:
      operationId: consoleChallenge
      tags: [login]
      summary: Begin a login in the browser
      description: The options are for navigator.credentials.get.
      security: []
      responses:
        '200':
          description: OK.
          content: {application/json: {schema: {$ref: '#/components/schemas/PasskeyChallenge'}}}
        default: {$ref: '#/components/responses/Problem'}

  /auth/console/login:
    post:
      operationId: consoleLogin
      tags: [login]
      summary: Log the browser in with a passkey
      description: Sets the cookie.
      security: []
      parameters:
        - $ref: '#/components/parameters/ConsoleRequest'
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/ConsoleLoginRequest'}}}
      responses:
        '200':
          description: OK.
          content: {application/json: {schema: {$ref: '#/components/schemas/Me'}}}
        default: {$ref: '#/components/responses/Problem'}

  /auth/logout:
    post:
      operationId: logout
      tags: [login]
      summary: End this login and its sessions
      responses:
        '204': {description: Done.}
        default: {$ref: '#/components/responses/Problem'}

  /me:
    get:
      operationId: getMe
      tags: [login]
      summary: Say who the caller is
      security: [{accessToken: [], proof: []}, {console: []}, {apiToken: []}]
      responses:
        '200':
          description: OK.
          content: {application/json: {schema: {$ref: '#/components/schemas/Me'}}}
        default: {$ref: '#/components/responses/Problem'}

  /approvals:
    post:
      operationId: askForStepUp
      tags: [approvals]
      summary: Ask for a step-up that the person gives in a browser
      description: For native devices. The device shows the url and the code, and then waits.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/StepUpApprovalRequest'}}}
      responses:
        '201':
          description: Created.
          content: {application/json: {schema: {$ref: '#/components/schemas/Approval'}}}
        default: {$ref: '#/components/responses/Problem'}

  /approvals/{id}:
    parameters:
      - $ref: '#/components/parameters/ID'
    get:
      operationId: getApproval
      tags: [approvals]
      summary: Get what is to be decided
      responses:
        '200':
          description: OK.
          content: {application/json: {schema: {$ref: '#/components/schemas/Approval'}}}
        default: {$ref: '#/components/responses/Problem'}

  /approvals/{id}/wait:
    parameters:
      - $ref: '#/components/parameters/ID'
    post:
      operationId: waitForStepUp
      tags: [approvals]
      summary: Wait for the decision on a step-up
      description: >-
        For the login that asked. Answers within 20 seconds. Once it is approved, the device makes its request.
      responses:
        '200':
          description: OK.
          content: {application/json: {schema: {$ref: '#/components/schemas/ApprovalOutcome'}}}
        default: {$ref: '#/components/responses/Problem'}

  /approvals/{id}/challenge:
    parameters:
      - $ref: '#/components/parameters/ID'
    post:
      operationId: approvalChallenge
      tags: [approvals]
      summary: Get the challenge with which to approve
      responses:
        '200':
          description: OK.
          content: {application/json: {schema: {$ref: '#/components/schemas/PasskeyChallenge'}}}
        default: {$ref: '#/components/responses/Problem'}

  /approvals/{id}/approve:
    parameters:
      - $ref: '#/components/parameters/ID'
    post:
      operationId: approve
      tags: [approvals]
      summary: Approve with a passkey
      description: >-
        409 conflict with code_mismatch; 409 invalid_state_transition when it is no longer pending.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/ApproveRequest'}}}
      responses:
        '204': {description: Done.}
        default: {$ref: '#/components/responses/Problem'}

  /approvals/{id}/deny:
    parameters:
      - $ref: '#/components/parameters/ID'
    post:
      operationId: deny
      tags: [approvals]
      summary: Deny
      responses:
        '204': {description: Done.}
        default: {$ref: '#/components/responses/Problem'}

  /users:
    get:
      operationId: listUsers
      tags: [people]
      summary: List all people for an owner, and oneself for others
      parameters:
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Match'
        - name: name
          in: query
          description: Only this name, compared as in API-17. Of stored duplicates, the one so spelled in any case, if there is one.
          schema: {$ref: '#/components/schemas/Name'}
      responses:
        '200':
          description: OK.
          content: {application/json: {schema: {$ref: '#/components/schemas/UserPage'}}}
        default: {$ref: '#/components/responses/Problem'}
    post:
      operationId: createUser
      tags: [people]
      summary: Add a person
      description: An owner's change. 409 conflict with name_taken.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/CreateUserRequest'}}}
      responses:
        '201':
          description: Created.
          content: {application/json: {schema: {$ref: '#/components/schemas/User'}}}
        default: {$ref: '#/components/responses/Problem'}

  /users/{id}:
    parameters:
      - $ref: '#/components/parameters/ID'
    get:
      operationId: getUser
      tags: [people]
      summary: Get a person
      responses:
        '200':
          description: OK.
          content: {application/json: {schema: {$ref: '#/components/schemas/User'}}}
        default: {$ref: '#/components/responses/Problem'}
    patch:
      operationId: updateUser
      tags: [people]
      summary: Rename, promote, demote, disable or enable a person
      description: An owner's change. 409 conflict with last_owner or name_taken.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/UpdateUserRequest'}}}
      responses:
        '200':
          description: OK.
          content: {application/json: {schema: {$ref: '#/components/schemas/User'}}}
        default: {$ref: '#/components/responses/Problem'}

  /groups:
    get:
      operationId: listGroups
      tags: [people]
      summary: List the groups
      description: For owners.
      parameters:
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Match'
        - name: name
          in: query
          description: Only this name, compared as in API-17. Of stored duplicates, the one so spelled in any case, if there is one.
          schema: {$ref: '#/components/schemas/Name'}
      responses:
        '200':
          description: OK.
          content: {application/json: {schema: {$ref: '#/components/schemas/GroupPage'}}}
        default: {$ref: '#/components/responses/Problem'}
    post:
      operationId: createGroup
      tags: [people]
      summary: Add a group
      description: An owner's change. 409 conflict with name_taken.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/GroupRequest'}}}
      responses:
        '201':
          description: Created.
          content: {application/json: {schema: {$ref: '#/components/schemas/Group'}}}
        default: {$ref: '#/components/responses/Problem'}

  /groups/{id}:
    parameters:
      - $ref: '#/components/parameters/ID'
    get:
      operationId: getGroup
      tags: [people]
      summary: Get a group
      description: For owners.
      responses:
        '200':
          description: OK.
          content: {application/json: {schema: {$ref: '#/components/schemas/Group'}}}
        default: {$ref: '#/components/responses/Problem'}
    patch:
      operationId: renameGroup
      tags: [people]
      summary: Rename a group
      description: An owner's change.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/GroupRequest'}}}
      responses:
        '204': {description: Done.}
        default: {$ref: '#/components/responses/Problem'}
    delete:
      operationId: deleteGroup
      tags: [people]
      summary: Delete a group
      description: An owner's change.
      responses:
        '204': {description: Done.}
        default: {$ref: '#/components/responses/Problem'}

  /groups/{id}/members/{user_id}:
    parameters:
      - $ref: '#/components/parameters/ID'
      - $ref: '#/components/parameters/UserID'
    put:
      operationId: addMember
      tags: [people]
      summary: Put a person into a group
      description: An owner's change.
      responses:
        '204': {description: Done.}
        default: {$ref: '#/components/responses/Problem'}
    delete:
      operationId: removeMember
      tags: [people]
      summary: Take a person out of a group
      description: An owner's change.
      responses:
        '204': {description: Done.}
        default: {$ref: '#/components/responses/Problem'}

  /invitations:
    get:
      operationId: listInvitations
      tags: [people]
      summary: List the invitations that can still be used
      description: For owners.
      parameters:
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/Limit'
        - {name: user_id, in: query, schema: {$ref: '#/components/schemas/ID'}}
      responses:
        '200':
          description: OK.
          content: {application/json: {schema: {$ref: '#/components/schemas/InvitationPage'}}}
        default: {$ref: '#/components/responses/Problem'}
    post:
      operationId: createInvitation
      tags: [people]
      summary: Invite a person to enrol one device or register one passkey
      description: An owner's change. 409 conflict with user_disabled.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/InvitationRequest'}}}
      responses:
        '201':
          description: Created.
          content: {application/json: {schema: {$ref: '#/components/schemas/Invitation'}}}
        default: {$ref: '#/components/responses/Problem'}

  /invitations/{id}/revoke:
    parameters:
      - $ref: '#/components/parameters/ID'
    post:
      operationId: revokeInvitation
      tags: [people]
      summary: Withdraw an invitation
      description: An owner's change.
      responses:
        '204': {description: Done.}
        default: {$ref: '#/components/responses/Problem'}

  /devices:
    get:
      operationId: listDevices
      tags: [credentials]
      summary: List the devices that are logged in
      parameters:
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Match'
        - name: user_id
          in: query
          description: Only this person's. Those who are not owners see only their own.
          schema: {$ref: '#/components/schemas/ID'}
        - name: all
          in: query
          description: Also those that are no longer live.
          schema: {type: boolean}
      responses:
        '200':
          description: OK.
          content: {application/json: {schema: {$ref: '#/components/schemas/DevicePage'}}}
        default: {$ref: '#/components/responses/Problem'}

  /devices/{id}/revoke:
    parameters:
      - $ref: '#/components/parameters/ID'
    post:
      operationId: revokeDevice
      tags: [credentials]
      summary: Revoke a device, with its login and sessions
      description: One's own needs no step-up. For another person's it is an owner's change.
      responses:
        '204': {description: Done.}
        default: {$ref: '#/components/responses/Problem'}

  /logins:
    get:
      operationId: listLogins
      tags: [credentials]
      summary: List the live logins
      parameters:
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/Limit'
        - name: user_id
          in: query
          description: Only this person's. Those who are not owners see only their own.
          schema: {$ref: '#/components/schemas/ID'}
        - name: all
          in: query
          description: Also those that are no longer live.
          schema: {type: boolean}
      responses:
        '200':
          description: OK.
          content: {application/json: {schema: {$ref: '#/components/schemas/LoginPage'}}}
        default: {$ref: '#/components/responses/Problem'}

  /logins/{id}/revoke:
    parameters:
      - $ref: '#/components/parameters/ID'
    post:
      operationId: revokeLogin
      tags: [credentials]
      summary: Revoke a login, with its sessions
      description: One's own needs no step-up. For another person's it is an owner's change.
      responses:
        '204': {description: Done.}
        default: {$ref: '#/components/responses/Problem'}

  /passkeys:
    get:
      operationId: listPasskeys
      tags: [credentials]
      summary: List passkeys
      parameters:
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Match'
        - name: user_id
          in: query
          description: Only this person's. Those who are not owners see only their own.
          schema: {$ref: '#/components/schemas/ID'}
      responses:
        '200':
          description: OK.
          content: {application/json: {schema: {$ref: '#/components/schemas/PasskeyPage'}}}
        default: {$ref: '#/components/responses/Problem'}
    post:
      operationId: addPasskey
      tags: [credentials]
      summary: Register another passkey
      description: For the console, with a step-up of the last five minutes.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/AddPasskeyRequest'}}}
      responses:
        '201':
          description: Created.
          content: {application/json: {schema: {$ref: '#/components/schemas/Passkey'}}}
        default: {$ref: '#/components/responses/Problem'}

  /passkeys/challenge:
    post:
      operationId: passkeyChallenge
      tags: [credentials]
      summary: Begin to register another passkey
      description: For the console, with a step-up of the last five minutes.
      responses:
        '200':
          description: OK.
          content: {application/json: {schema: {$ref: '#/components/schemas/PasskeyChallenge'}}}
        default: {$ref: '#/components/responses/Problem'}

  /passkeys/{id}/revoke:
    parameters:
      - $ref: '#/components/parameters/ID'
    post:
      operationId: revokePasskey
      tags: [credentials]
      summary: Revoke a passkey, and the other logins that it let in
      description: For its person or an owner, with a step-up of the last five minutes.
      responses:
        '204': {description: Done.}
        default: {$ref: '#/components/responses/Problem'}

  /tokens:
    get:
      operationId: listTokens
      tags: [credentials]
      summary: List the live tokens of agents and apps
      description: For owners.
      parameters:
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Match'
      responses:
        '200':
          description: OK.
          content: {application/json: {schema: {$ref: '#/components/schemas/APITokenPage'}}}
        default: {$ref: '#/components/responses/Problem'}
    post:
      operationId: createToken
      tags: [credentials]
      summary: Make a token for an agent or an app
      description: An owner's change. A name that is taken gets a number.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/APITokenRequest'}}}
      responses:
        '201':
          description: Created.
          content: {application/json: {schema: {$ref: '#/components/schemas/APIToken'}}}
        default: {$ref: '#/components/responses/Problem'}

  /tokens/{id}/revoke:
    parameters:
      - $ref: '#/components/parameters/ID'
    post:
      operationId: revokeToken
      tags: [credentials]
      summary: Revoke a token
      description: An owner's change.
      responses:
        '204': {description: Done.}
        default: {$ref: '#/components/responses/Problem'}

  /audit:
    get:
      operationId: listAudit
      tags: [audit]
      summary: List audit rows
      description: For owners.
      parameters:
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/Limit'
        - name: names
          in: query
          description: Adds names to each row (AUD-10). A server may ignore it.
          schema: {type: boolean}
        - name: results
          in: query
          description: Adds result and end to each row (AUD-11). A server that ignores it also ignores result, person_id and device_id.
          schema: {type: boolean}
        - name: result
          in: query
          description: Only rows with one of these results.
          explode: false
          schema: {type: array, maxItems: 4, items: {$ref: '#/components/schemas/AuditResult'}}
        - name: person_id
          in: query
          description: Only what this person did, and what concerns them, their devices or their sessions.
          schema: {$ref: '#/components/schemas/ID'}
        - name: device_id
          in: query
          description: Only what was done from or to this device.
          schema: {$ref: '#/components/schemas/ID'}
        - name: order
          in: query
          description: By seq; desc if left out.
          schema: {type: string, enum: [desc, asc]}
        - {name: action, in: query, schema: {type: string}}
        - {name: outcome, in: query, schema: {type: string, enum: [allowed, denied]}}
        - {name: actor_id, in: query, schema: {$ref: '#/components/schemas/ID'}}
        - {name: target_id, in: query, schema: {$ref: '#/components/schemas/ID'}}
        - {name: host_id, in: query, schema: {$ref: '#/components/schemas/ID'}}
        - {name: session_id, in: query, schema: {$ref: '#/components/schemas/ID'}}
        - name: since
          in: query
          description: Inclusive.
          schema: {type: string, format: date-time}
        - name: until
          in: query
          description: Exclusive.
          schema: {type: string, format: date-time}
      responses:
        '200':
          description: OK.
          content: {application/json: {schema: {$ref: '#/components/schemas/AuditEntryPage'}}}
        default: {$ref: '#/components/responses/Problem'}

components:
  securitySchemes:
    accessToken: {type: http, scheme: DPoP, description: A native device's access token.}
    proof: {type: apiKey, in: header, name: DPoP, description: A proof by the device's key (RFC 9449).}
    console:
      type: apiKey
      in: cookie
      name: __Host-bothy_console
      description: >-
        The name begins with __Secure- for a server under a path, and has no prefix over plain HTTP. Every request
        but GET and HEAD also needs the header X-Console-Request with the value 1.
    apiToken: {type: http, scheme: bearer, description: The token of an agent or an app.}

  parameters:
    ID: {name: id, in: path, required: true, schema: {$ref: '#/components/schemas/ID'}}
    UserID: {name: user_id, in: path, required: true, schema: {$ref: '#/components/schemas/ID'}}
    Cursor: {name: cursor, in: query, description: The next_cursor of the page before., schema: {type: string}}
    Limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
    Match:
      name: match
      in: query
      description: Only what has one of these texts as its name, its ID or its ID's end (API-18). A server may ignore it.
      schema: {type: array, maxItems: 50, items: {type: string, minLength: 1, maxLength: 400}}
    With: {name: with, in: query, description: Adds name and deadline (LIM-8). A server may ignore it., schema: {type: string, enum: [limits]}}
    ConsoleRequest: {name: X-Console-Request, in: header, required: true, schema: {type: string, enum: ['1']}}
    IfMatch:
      name: If-Match
      in: header
      required: true
      description: The host's version in double quotes. 428 without it, 412 when it is stale.
      schema: {type: string, pattern: '^"[0-9]+"$'}

  responses:
    Problem:
      description: A refusal or a failure (RFC 9457).
      headers:
        DPoP-Nonce: {description: The nonce for the next proofs., schema: {type: string}}
        Retry-After: {description: Seconds to wait after a 429., schema: {type: integer}}
      content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}

  schemas:
    ID: {type: string, pattern: '^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$'}
    Time: {type: string, pattern: '^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]+)?Z$', format: date-time}
    Bytes32: {type: string, pattern: '^[A-Za-z0-9_-]{42}[AEIMQUYcgkosw048]$'}
    JWS: {type: string, pattern: '^[A-Za-z0-9_-]+\.[A-Za-z0-9_-]+\.[A-Za-z0-9_-]+$'}
    Version: {type: string, pattern: '^(0|[1-9][0-9]*)(\.(0|[1-9][0-9]*)){2}(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?$'}
    ProfileName: {type: string, pattern: '^[a-z0-9][a-z0-9_-]*$'}
    OSUser: {type: string, pattern: '^[A-Za-z0-9_][A-Za-z0-9_.-]*$', maxLength: 64}
    Code: {type: string, pattern: '^[a-z0-9_]+$'}
    SecretCode: {type: string, pattern: '^bothy_[a-z]{3}_[0-9A-Za-z]{43}_[0-9A-Za-z]{6}$'}
    Fingerprint: {type: string, pattern: '^[0-9A-HJKMNP-TV-Z]{4}(-[0-9A-HJKMNP-TV-Z]{4}){12}$'}
    Name: {type: string, minLength: 1, maxLength: 64, description: One line of text.}
    HostName: {type: string, minLength: 1, maxLength: 100, description: One line of text.}
    Reason: {type: string, minLength: 1, maxLength: 500, description: One line of text.}
    Size: {type: integer, minimum: 1, maximum: 65535}
    Count: {type: integer, format: int64, minimum: 0}
    WebAuthnJSON: {type: object, description: 'Options or a credential, in the JSON form of WebAuthn Level 3.'}
    HostState: {type: string, enum: [pairing, confirming, active, disabled, retired]}
    SessionState: {type: string, enum: [opening, active, detached, closed]}
    LLMCredentials: {type: string, enum: [none, personal, organization]}
    Platform: {type: string, enum: [linux, macos, windows]}
    ApprovalState: {type: string, enum: [pending, approved, denied, used, expired]}
    CloseReason:
      type: string
      enum: [client_closed, closed_by_owner, process_exited, idle_timeout, max_duration, detach_expired,
        access_revoked, i6_violation, host_disabled, host_retired, host_rekeyed, host_restarted, user_disabled,
        device_revoked, session_revoked, logout, open_failed, host_policy_violation]
    CloseDetail:
      type: string
      enum: [handshake_failed, token_invalid, token_expired, token_replayed, profile_unknown, session_user_unknown,
        session_user_mismatch, server_host_owner_only, local_confirm_denied, subscription_login_detected,
        helper_untrusted, shared_location, pty_failed, open_timeout, lock_refused]
    ProblemCode:
      type: string
      enum: [validation_failed, malformed_request, unauthenticated, token_expired, session_revoked, use_dpop_nonce,
        invalid_dpop_proof, step_up_required, forbidden, terminal_denied, not_found, conflict, host_unavailable,
        i6_violation, fingerprint_mismatch, invalid_state_transition, version_conflict, payload_too_large,
        precondition_required, rate_limited, internal_error, unavailable]

    Problem:
      type: object
      additionalProperties: false
      required: [type, title, status, code, correlation_id]
      properties:
        type: {type: string, pattern: '^/api/v1/problems/[a-z0-9_]+$'}
        title: {type: string}
        status: {type: integer, minimum: 400, maximum: 599}
        code: {$ref: '#/components/schemas/ProblemCode'}
        correlation_id: {$ref: '#/components/schemas/ID'}
        reason: {$ref: '#/components/schemas/Code'}
        detail: {type: string}
        hint: {type: string}
        errors: {type: array, items: {$ref: '#/components/schemas/FieldError'}}
        attempts_remaining: {$ref: '#/components/schemas/Count'}

    FieldError:
      type: object
      additionalProperties: false
      required: [pointer, code]
      properties:
        pointer: {type: string, description: 'RFC 6901, or a slash and a query parameter.'}
        code: {$ref: '#/components/schemas/Code'}

    ReasonRequest:
      type: object
      additionalProperties: false
      required: [reason]
      properties:
        reason: {$ref: '#/components/schemas/Reason'}

    JWK:
      description: A public key.
      type: object
      additionalProperties: false
      required: [kty, crv, x]
      properties:
        kty: {type: string, enum: [OKP, EC]}
        crv: {type: string, enum: [Ed25519, P-256]}
        x: {$ref: '#/components/schemas/Bytes32'}
        'y': {$ref: '#/components/schemas/Bytes32', description: For P-256.}

    Profile:
      type: object
      additionalProperties: false
      required: [name, display_name, kind]
      properties:
        name: {$ref: '#/components/schemas/ProfileName'}
        display_name: {type: string}
        kind: {type: string, enum: [shell, command, claude]}

    ReportedUser:
      type: object
      additionalProperties: false
      required: [os_user, workdirs]
      properties:
        os_user: {$ref: '#/components/schemas/OSUser'}
        workdirs: {type: array, items: {type: string}, description: Labels.}
        owner_account: {type: boolean}

    Finding:
      description: The result of a check on the host. A warning is ok and has a code.
      type: object
      additionalProperties: false
      required: [check, ok]
      properties:
        check: {$ref: '#/components/schemas/Code'}
        ok: {type: boolean}
        code: {$ref: '#/components/schemas/Code'}
        session_user: {$ref: '#/components/schemas/OSUser'}

    Assignment:
      type: object
      additionalProperties: false
      required: [user_id, os_user, created_at]
      properties:
        user_id: {$ref: '#/components/schemas/ID'}
        os_user: {$ref: '#/components/schemas/OSUser'}
        created_at: {$ref: '#/components/schemas/Time'}

    AssignmentRequest:
      type: object
      additionalProperties: false
      required: [user_id, os_user]
      properties:
        user_id: {$ref: '#/components/schemas/ID'}
        os_user: {$ref: '#/components/schemas/OSUser'}

    Host:
      type: object
      additionalProperties: false
      required: [id, name, state, llm_credentials, declared_server_host, key_generation, profiles, doctor, connected,
        created_at, version]
      properties:
        id: {$ref: '#/components/schemas/ID'}
        name: {$ref: '#/components/schemas/HostName'}
        state: {$ref: '#/components/schemas/HostState'}
        llm_credentials: {$ref: '#/components/schemas/LLMCredentials'}
        declared_server_host: {type: boolean}
        key_generation: {$ref: '#/components/schemas/Count'}
        profiles: {type: array, items: {$ref: '#/components/schemas/Profile'}}
        doctor: {type: array, items: {$ref: '#/components/schemas/Finding'}}
        connected: {type: boolean}
        created_at: {$ref: '#/components/schemas/Time'}
        version: {$ref: '#/components/schemas/Count'}
        disabled_reason: {$ref: '#/components/schemas/Code'}
        platform: {$ref: '#/components/schemas/Platform'}
        assigned_user_id: {$ref: '#/components/schemas/ID'}
        credential_holder_id: {$ref: '#/components/schemas/ID'}
        reported_is_server_host: {type: boolean}
        noise_public_key: {$ref: '#/components/schemas/Bytes32'}
        auth_public_key: {$ref: '#/components/schemas/Bytes32', description: For computing the fingerprint (CHN-16).}
        key_fingerprint: {$ref: '#/components/schemas/Fingerprint'}
        lock: {$ref: '#/components/schemas/HostLock'}
        session_users: {type: array, items: {$ref: '#/components/schemas/Assignment'}}
        reported_session_users: {type: array, items: {$ref: '#/components/schemas/ReportedUser'}}
        require_local_confirm: {type: boolean}
        host_version: {$ref: '#/components/schemas/Version'}
        os_version: {type: string}
        last_seen_at: {$ref: '#/components/schemas/Time'}

    CreateHostRequest:
      type: object
      additionalProperties: false
      required: [name, reason]
      properties:
        name: {$ref: '#/components/schemas/HostName'}
        reason: {$ref: '#/components/schemas/Reason'}
        assigned_user_id: {$ref: '#/components/schemas/ID'}

    PairingCode:
      type: object
      additionalProperties: false
      required: [host_id, pairing_code, expires_at]
      properties:
        host_id: {$ref: '#/components/schemas/ID'}
        pairing_code: {$ref: '#/components/schemas/SecretCode'}
        expires_at: {$ref: '#/components/schemas/Time'}

    PairRequest:
      type: object
      additionalProperties: false
      required: [pairing_code, noise_public_key, auth_public_jwk, platform, host_version, profiles, session_users]
      properties:
        pairing_code: {$ref: '#/components/schemas/SecretCode'}
        noise_public_key: {$ref: '#/components/schemas/Bytes32', description: No point of low order.}
        auth_public_jwk: {$ref: '#/components/schemas/JWK', description: Ed25519.}
        platform: {$ref: '#/components/schemas/Platform'}
        host_version: {$ref: '#/components/schemas/Version'}
        profiles: {type: array, items: {$ref: '#/components/schemas/Profile'}}
        session_users: {type: array, items: {$ref: '#/components/schemas/ReportedUser'}}
        os_version: {type: string}

    Paired:
      type: object
      additionalProperties: false
      required: [host_id, key_fingerprint, instance_id]
      properties:
        host_id: {$ref: '#/components/schemas/ID'}
        key_fingerprint: {$ref: '#/components/schemas/Fingerprint'}
        instance_id: {$ref: '#/components/schemas/ID'}

    ConfirmHostRequest:
      type: object
      additionalProperties: false
      required: [fingerprint_prefix, llm_credentials, declared_server_host, reason]
      properties:
        fingerprint_prefix: {type: string, description: Case and spaces and hyphens do not count.}
        llm_credentials: {$ref: '#/components/schemas/LLMCredentials'}
        declared_server_host: {type: boolean}
        reason: {$ref: '#/components/schemas/Reason'}
        credential_holder_id: {$ref: '#/components/schemas/ID', description: Exactly for personal.}
        session_users: {type: array, items: {$ref: '#/components/schemas/AssignmentRequest'}}

    UpdateHostRequest:
      type: object
      additionalProperties: false
      required: [reason]
      properties:
        reason: {$ref: '#/components/schemas/Reason'}
        name: {$ref: '#/components/schemas/HostName'}
        assigned_user_id: {$ref: '#/components/schemas/ID'}
        clear_assigned_user: {type: boolean}
        add_session_users: {type: array, items: {$ref: '#/components/schemas/AssignmentRequest'}}
        revoke_session_users: {type: array, items: {$ref: '#/components/schemas/ID'}, description: People.}

    LLMCredentialsRequest:
      type: object
      additionalProperties: false
      required: [llm_credentials, reason]
      properties:
        llm_credentials: {$ref: '#/components/schemas/LLMCredentials'}
        reason: {$ref: '#/components/schemas/Reason'}
        credential_holder_id: {$ref: '#/components/schemas/ID', description: Exactly for personal.}

    HostStateRequest:
      type: object
      additionalProperties: false
      required: [state, reason]
      properties:
        state: {$ref: '#/components/schemas/HostState'}
        reason: {$ref: '#/components/schemas/Reason'}

    Session:
      type: object
      additionalProperties: false
      required: [id, host_id, user_id, device_id, profile, state, opened_at, bytes_in, bytes_out, version]
      properties:
        id: {$ref: '#/components/schemas/ID'}
        host_id: {$ref: '#/components/schemas/ID'}
        user_id: {$ref: '#/components/schemas/ID'}
        device_id: {$ref: '#/components/schemas/ID'}
        profile: {$ref: '#/components/schemas/ProfileName'}
        state: {$ref: '#/components/schemas/SessionState'}
        opened_at: {$ref: '#/components/schemas/Time'}
        bytes_in: {$ref: '#/components/schemas/Count', description: Ciphertext from the device.}
        bytes_out: {$ref: '#/components/schemas/Count', description: Ciphertext from the host.}
        version: {$ref: '#/components/schemas/Count'}
        started_at: {$ref: '#/components/schemas/Time'}
        detached_at: {$ref: '#/components/schemas/Time'}
        closed_at: {$ref: '#/components/schemas/Time'}
        close_reason: {$ref: '#/components/schemas/CloseReason'}
        close_detail: {$ref: '#/components/schemas/CloseDetail'}
        exit_code: {type: integer, format: int32}
        exec: {type: string, enum: [exec, exec-pty], description: 'The kind of a session that runs a command; see 26-exec.md.'}
        name: {$ref: '#/components/schemas/Name', description: Only with=limits.}
        deadline: {$ref: '#/components/schemas/Deadline', description: Only with=limits.}

    OpenRequest:
      type: object
      additionalProperties: false
      required: [profile, cols, rows, client_ephemeral_key_hash]
      properties:
        profile: {$ref: '#/components/schemas/ProfileName'}
        cols: {$ref: '#/components/schemas/Size'}
        rows: {$ref: '#/components/schemas/Size'}
        client_ephemeral_key_hash: {$ref: '#/components/schemas/Bytes32'}
        workdir_index: {$ref: '#/components/schemas/Count'}
        pin_changed: {type: boolean}
        name: {$ref: '#/components/schemas/Name', description: Only for a server with the extension limits (LIM-11).}

    AttachRequest:
      type: object
      additionalProperties: false
      required: [cols, rows, client_ephemeral_key_hash]
      properties:
        cols: {$ref: '#/components/schemas/Size'}
        rows: {$ref: '#/components/schemas/Size'}
        client_ephemeral_key_hash: {$ref: '#/components/schemas/Bytes32'}
        pin_changed: {type: boolean}

    SessionGrant:
      type: object
      additionalProperties: false
      required: [session, session_token, session_token_expires_at, stream_path, noise_public_key, key_fingerprint,
        key_generation, noise_protocol, prologue_version]
      properties:
        session: {$ref: '#/components/schemas/Session'}
        session_token: {$ref: '#/components/schemas/JWS'}
        session_token_expires_at: {$ref: '#/components/schemas/Time'}
        stream_path: {type: string, pattern: '^/api/v1/terminal/sessions/[0-9a-f-]{36}/stream$'}
        noise_public_key: {$ref: '#/components/schemas/Bytes32'}
        auth_public_key: {$ref: '#/components/schemas/Bytes32', description: For computing the fingerprint (CHN-16).}
        key_fingerprint: {$ref: '#/components/schemas/Fingerprint'}
        lock_seq: {$ref: '#/components/schemas/Count', description: 'The length of the log, after an offer of lock (LCK-19).'}
        key_generation: {$ref: '#/components/schemas/Count'}
        noise_protocol: {type: string, enum: [Noise_NK_25519_ChaChaPoly_SHA256]}
        prologue_version: {type: string, enum: [bothy-terminal/1]}

    SessionLimits:
      type: object
      additionalProperties: false
      required: [idle_timeout_ms, detach_grace_ms, max_session_duration_ms, output_counts]
      properties:
        idle_timeout_ms: {$ref: '#/components/schemas/Count'}
        detach_grace_ms: {$ref: '#/components/schemas/Count'}
        max_session_duration_ms: {$ref: '#/components/schemas/Count'}
        output_counts: {type: boolean}

    ChosenLimits:
      type: object
      description: What is left out has its default.
      additionalProperties: false
      properties:
        idle_timeout_ms: {type: integer, format: int64, minimum: 1000}
        detach_grace_ms: {type: integer, format: int64, minimum: 1000}
        max_session_duration_ms: {type: integer, format: int64, minimum: 1000}
        output_counts: {type: boolean}

    HostLimitsRequest:
      type: object
      additionalProperties: false
      required: [limits, reason]
      properties:
        limits: {$ref: '#/components/schemas/ChosenLimits'}
        reason: {$ref: '#/components/schemas/Reason'}

    HostLimits:
      type: object
      additionalProperties: false
      required: [chosen, in_force, defaults, ceilings, host_follows, version]
      properties:
        chosen: {$ref: '#/components/schemas/ChosenLimits'}
        in_force: {$ref: '#/components/schemas/SessionLimits'}
        defaults: {$ref: '#/components/schemas/SessionLimits'}
        ceilings: {$ref: '#/components/schemas/SessionLimits'}
        host_follows: {type: boolean, description: False if its latest control connection lacked the extension.}
        version: {$ref: '#/components/schemas/Count', description: The host's.}

    Deadline:
      type: object
      additionalProperties: false
      required: [at, in_ms, reason, latest_in_ms, latest_reason, limits]
      properties:
        at: {$ref: '#/components/schemas/Time'}
        in_ms: {$ref: '#/components/schemas/Count'}
        reason: {$ref: '#/components/schemas/CloseReason'}
        latest_in_ms: {$ref: '#/components/schemas/Count'}
        latest_reason: {$ref: '#/components/schemas/CloseReason'}
        limits: {$ref: '#/components/schemas/SessionLimits'}

    SessionNameRequest:
      type: object
      description: Without a name, the session loses the one that it has.
      additionalProperties: false
      properties:
        name: {$ref: '#/components/schemas/Name'}

    PreviewRequest:
      type: object
      additionalProperties: false
      required: [method, path]
      properties:
        method: {type: string, enum: [POST, PUT, PATCH, DELETE]}
        path: {type: string, pattern: '^(/[a-z0-9-]+)+$', maxLength: 200}
        body: {type: object}

    Preview:
      type: object
      additionalProperties: false
      required: [sessions, count]
      properties:
        sessions: {type: array, maxItems: 200, items: {$ref: '#/components/schemas/Session'}}
        count: {$ref: '#/components/schemas/Count', description: 'Of all such sessions, which may be more than are listed.'}

    HostLock:
      type: object
      additionalProperties: false
      description: What a locked host has last reported (LCK-18).
      required: [code, seq, console]
      properties:
        code: {type: string, pattern: '^[0-9A-HJKMNP-TV-Z]{4}(-[0-9A-HJKMNP-TV-Z]{4}){6}$'}
        seq: {$ref: '#/components/schemas/Count'}
        head: {$ref: '#/components/schemas/Bytes32'}
        console: {type: boolean}
    LockLog:
      type: object
      additionalProperties: false
      required: [statements, seq]
      properties:
        statements: {type: array, maxItems: 100, items: {type: string}}
        seq: {$ref: '#/components/schemas/Count', description: The length of the whole log.}
    LockAppendRequest:
      type: object
      additionalProperties: false
      required: [statements, reason]
      properties:
        statements: {type: array, minItems: 1, maxItems: 100, items: {$ref: '#/components/schemas/JWS'}}
        reason: {$ref: '#/components/schemas/Reason'}
        replace: {type: boolean, description: The statements begin a new log.}

    GrantRequest:
      type: object
      additionalProperties: false
      required: [subject_kind, subject_id, target_kind, target_id, capabilities, reason]
      properties:
        subject_kind: {type: string, enum: [user, group]}
        subject_id: {$ref: '#/components/schemas/ID'}
        target_kind: {type: string, enum: [host]}
        target_id: {$ref: '#/components/schemas/ID'}
        capabilities: {type: array, items: {type: string, enum: [terminal]}, minItems: 1, maxItems: 1}
        reason: {$ref: '#/components/schemas/Reason'}
        expires_at: {$ref: '#/components/schemas/Time'}

    Grant:
      type: object
      additionalProperties: false
      required: [id, subject_kind, subject_id, target_kind, target_id, capabilities, reason, granted_by, granted_at]
      properties:
        id: {$ref: '#/components/schemas/ID'}
        subject_kind: {type: string, enum: [user, group]}
        subject_id: {$ref: '#/components/schemas/ID'}
        target_kind: {type: string, enum: [host]}
        target_id: {$ref: '#/components/schemas/ID'}
        capabilities: {type: array, items: {type: string, enum: [terminal]}, minItems: 1, maxItems: 1}
        reason: {$ref: '#/components/schemas/Reason'}
        expires_at: {$ref: '#/components/schemas/Time'}
        granted_by: {$ref: '#/components/schemas/ID'}
        granted_at: {$ref: '#/components/schemas/Time'}

    StepUpChallenge:
      type: object
      additionalProperties: false
      required: [challenge_id, challenge, expires_at]
      properties:
        challenge_id: {$ref: '#/components/schemas/ID'}
        challenge: {type: string}
        expires_at: {$ref: '#/components/schemas/Time'}
        passkey_options: {$ref: '#/components/schemas/WebAuthnJSON', description: If the person has a passkey.}

    DeviceKeyStepUpRequest:
      type: object
      additionalProperties: false
      required: [challenge_id, signature]
      properties:
        challenge_id: {$ref: '#/components/schemas/ID'}
        signature: {$ref: '#/components/schemas/JWS'}

    PasskeyStepUpRequest:
      type: object
      additionalProperties: false
      required: [challenge_id, credential]
      properties:
        challenge_id: {$ref: '#/components/schemas/ID'}
        credential: {$ref: '#/components/schemas/WebAuthnJSON'}

    StepUp:
      type: object
      additionalProperties: false
      required: [step_up_at, valid_until]
      properties:
        step_up_at: {$ref: '#/components/schemas/Time'}
        valid_until: {$ref: '#/components/schemas/Time'}

    EnrolRequest:
      type: object
      additionalProperties: false
      required: [code, device_name]
      properties:
        code: {$ref: '#/components/schemas/SecretCode'}
        device_name: {$ref: '#/components/schemas/Name'}
        step_up_jwk: {$ref: '#/components/schemas/JWK'}

    RefreshRequest:
      type: object
      additionalProperties: false
      required: [refresh_token]
      properties:
        refresh_token: {$ref: '#/components/schemas/SecretCode'}

    Tokens:
      type: object
      additionalProperties: false
      required: [user_id, device_id, login_id, access_token, expires_in, refresh_token]
      properties:
        user_id: {$ref: '#/components/schemas/ID'}
        device_id: {$ref: '#/components/schemas/ID'}
        login_id: {$ref: '#/components/schemas/ID'}
        access_token: {$ref: '#/components/schemas/JWS'}
        expires_in: {$ref: '#/components/schemas/Count', description: Seconds.}
        refresh_token: {$ref: '#/components/schemas/SecretCode'}

    PasskeyChallenge:
      type: object
      additionalProperties: false
      required: [challenge_id, expires_at, passkey_options]
      properties:
        challenge_id: {$ref: '#/components/schemas/ID'}
        expires_at: {$ref: '#/components/schemas/Time'}
        passkey_options: {$ref: '#/components/schemas/WebAuthnJSON'}

    InvitationChallengeRequest:
      type: object
      additionalProperties: false
      required: [code]
      properties:
        code: {$ref: '#/components/schemas/SecretCode'}

    AcceptInvitationRequest:
      type: object
      additionalProperties: false
      required: [code, device_name, challenge_id, credential, passkey_name]
      properties:
        code: {$ref: '#/components/schemas/SecretCode'}
        device_name: {$ref: '#/components/schemas/Name'}
        challenge_id: {$ref: '#/components/schemas/ID'}
        credential: {$ref: '#/components/schemas/WebAuthnJSON'}
        passkey_name: {$ref: '#/components/schemas/Name'}

    AddPasskeyRequest:
      type: object
      additionalProperties: false
      required: [challenge_id, credential, passkey_name]
      properties:
        challenge_id: {$ref: '#/components/schemas/ID'}
        credential: {$ref: '#/components/schemas/WebAuthnJSON'}
        passkey_name: {$ref: '#/components/schemas/Name'}

    ConsoleLoginRequest:
      type: object
      additionalProperties: false
      required: [challenge_id, credential, device_name]
      properties:
        challenge_id: {$ref: '#/components/schemas/ID'}
        credential: {$ref: '#/components/schemas/WebAuthnJSON'}
        device_name: {$ref: '#/components/schemas/Name'}

    Me:
      description: An agent or app has token_id, and a person all the other optional members.
      type: object
      additionalProperties: false
      required: [kind, instance_id]
      properties:
        kind: {type: string, enum: [user, agent, app]}
        instance_id: {$ref: '#/components/schemas/ID'}
        user: {$ref: '#/components/schemas/User'}
        device_id: {$ref: '#/components/schemas/ID'}
        login_id: {$ref: '#/components/schemas/ID'}
        token_id: {$ref: '#/components/schemas/ID'}
        limits: {$ref: '#/components/schemas/Limits'}

    Limits:
      type: object
      additionalProperties: false
      required: [idle_timeout_ms, max_session_duration_ms, detach_grace_ms, fingerprint_confirm_chars]
      properties:
        idle_timeout_ms: {$ref: '#/components/schemas/Count'}
        max_session_duration_ms: {$ref: '#/components/schemas/Count'}
        detach_grace_ms: {$ref: '#/components/schemas/Count'}
        fingerprint_confirm_chars: {$ref: '#/components/schemas/Count'}

    LoginApprovalRequest:
      type: object
      additionalProperties: false
      required: [device_name]
      properties:
        device_name: {$ref: '#/components/schemas/Name'}
        step_up_jwk: {$ref: '#/components/schemas/JWK'}

    StepUpApprovalRequest:
      description: open and attach have both optional members, and manage has neither.
      type: object
      additionalProperties: false
      required: [action]
      properties:
        action: {type: string, enum: [open, attach, manage]}
        target_id: {$ref: '#/components/schemas/ID', description: 'The host of an open, or the session of an attach.'}
        client_ephemeral_key_hash: {$ref: '#/components/schemas/Bytes32'}

    Approval:
      type: object
      additionalProperties: false
      required: [id, action, state, device_name, address, adds_step_up_key, url, created_at, expires_at]
      properties:
        id: {$ref: '#/components/schemas/ID'}
        action: {type: string, enum: [login, open, attach, manage]}
        state: {$ref: '#/components/schemas/ApprovalState'}
        device_name: {$ref: '#/components/schemas/Name'}
        address: {type: string, description: From which the device asked.}
        adds_step_up_key: {type: boolean}
        target_id: {$ref: '#/components/schemas/ID'}
        code: {type: string, pattern: '^[0-9A-Z]{4}-[0-9A-Z]{4}$', description: For a login only the device gets it.}
        url: {type: string}
        created_at: {$ref: '#/components/schemas/Time'}
        expires_at: {$ref: '#/components/schemas/Time'}

    ApproveRequest:
      type: object
      additionalProperties: false
      required: [challenge_id, credential]
      properties:
        challenge_id: {$ref: '#/components/schemas/ID'}
        credential: {$ref: '#/components/schemas/WebAuthnJSON'}
        code: {type: string, description: 'For a login, as the person typed it.'}

    ApprovalOutcome:
      type: object
      additionalProperties: false
      required: [state]
      properties:
        state: {$ref: '#/components/schemas/ApprovalState'}
        tokens: {$ref: '#/components/schemas/Tokens', description: 'For an approved login, once.'}

    User:
      type: object
      additionalProperties: false
      required: [id, name, owner, disabled, created_at]
      properties:
        id: {$ref: '#/components/schemas/ID'}
        name: {$ref: '#/components/schemas/Name'}
        owner: {type: boolean}
        disabled: {type: boolean}
        created_at: {$ref: '#/components/schemas/Time'}

    CreateUserRequest:
      type: object
      additionalProperties: false
      required: [name]
      properties:
        name: {$ref: '#/components/schemas/Name'}
        owner: {type: boolean}

    UpdateUserRequest:
      type: object
      additionalProperties: false
      properties:
        name: {$ref: '#/components/schemas/Name'}
        owner: {type: boolean}
        disabled: {type: boolean}

    Group:
      type: object
      additionalProperties: false
      required: [id, name, member_ids, created_at]
      properties:
        id: {$ref: '#/components/schemas/ID'}
        name: {$ref: '#/components/schemas/Name'}
        member_ids: {type: array, items: {$ref: '#/components/schemas/ID'}}
        created_at: {$ref: '#/components/schemas/Time'}

    GroupRequest:
      type: object
      additionalProperties: false
      required: [name]
      properties:
        name: {$ref: '#/components/schemas/Name'}

    InvitationRequest:
      type: object
      additionalProperties: false
      required: [user_id]
      properties:
        user_id: {$ref: '#/components/schemas/ID'}

    Invitation:
      description: code and url are shown once, when it is made.
      type: object
      additionalProperties: false
      required: [id, user_id, created_at, expires_at]
      properties:
        id: {$ref: '#/components/schemas/ID'}
        user_id: {$ref: '#/components/schemas/ID'}
        created_by: {$ref: '#/components/schemas/ID', description: Left out for the operator.}
        created_at: {$ref: '#/components/schemas/Time'}
        expires_at: {$ref: '#/components/schemas/Time'}
        code: {$ref: '#/components/schemas/SecretCode'}
        url: {type: string, description: 'The console, with the code in its fragment.'}

    Device:
      type: object
      additionalProperties: false
      required: [id, user_id, kind, name, has_step_up_key, created_at, last_seen_at]
      properties:
        id: {$ref: '#/components/schemas/ID'}
        user_id: {$ref: '#/components/schemas/ID'}
        kind: {type: string, enum: [native, console]}
        name: {$ref: '#/components/schemas/Name'}
        has_step_up_key: {type: boolean}
        created_at: {$ref: '#/components/schemas/Time'}
        last_seen_at: {$ref: '#/components/schemas/Time'}
        revoked_at: {$ref: '#/components/schemas/Time'}

    Login:
      type: object
      additionalProperties: false
      required: [id, user_id, device_id, created_at, expires_at]
      properties:
        id: {$ref: '#/components/schemas/ID'}
        user_id: {$ref: '#/components/schemas/ID'}
        device_id: {$ref: '#/components/schemas/ID'}
        created_at: {$ref: '#/components/schemas/Time'}
        expires_at: {$ref: '#/components/schemas/Time'}
        ended_at: {$ref: '#/components/schemas/Time'}
        end_reason: {$ref: '#/components/schemas/CloseReason'}

    Passkey:
      type: object
      additionalProperties: false
      required: [id, user_id, name, created_at]
      properties:
        id: {$ref: '#/components/schemas/ID'}
        user_id: {$ref: '#/components/schemas/ID'}
        name: {$ref: '#/components/schemas/Name'}
        created_at: {$ref: '#/components/schemas/Time'}
        last_used_at: {$ref: '#/components/schemas/Time'}

    APITokenRequest:
      type: object
      additionalProperties: false
      required: [kind, name]
      properties:
        kind: {type: string, enum: [agent, app]}
        name: {$ref: '#/components/schemas/Name'}
        expires_at: {$ref: '#/components/schemas/Time'}

    APIToken:
      type: object
      additionalProperties: false
      required: [id, kind, name, created_by, created_at]
      properties:
        id: {$ref: '#/components/schemas/ID'}
        kind: {type: string, enum: [agent, app]}
        name: {$ref: '#/components/schemas/Name'}
        expires_at: {$ref: '#/components/schemas/Time'}
        created_by: {$ref: '#/components/schemas/ID'}
        created_at: {$ref: '#/components/schemas/Time'}
        token: {$ref: '#/components/schemas/SecretCode', description: Shown once.}

    AuditEntry:
      type: object
      additionalProperties: false
      required: [seq, at, action, outcome, actor_kind, detail, hash]
      properties:
        seq: {$ref: '#/components/schemas/Count'}
        at: {$ref: '#/components/schemas/Time'}
        action: {type: string, pattern: '^[a-z_]+\.[a-z_]+$'}
        outcome: {type: string, enum: [allowed, denied]}
        actor_kind: {type: string, enum: [user, agent, app, host, system, operator, anonymous]}
        actor_id: {$ref: '#/components/schemas/ID'}
        device_id: {$ref: '#/components/schemas/ID'}
        target_id: {$ref: '#/components/schemas/ID'}
        host_id: {$ref: '#/components/schemas/ID'}
        session_id: {$ref: '#/components/schemas/ID'}
        detail: {type: object, additionalProperties: {type: [string, integer, boolean]}}
        hash: {type: string, pattern: '^[0-9a-f]{64}$'}
        names: {type: object, description: 'By ID, and only when asked for.', additionalProperties: {type: string}}
        result: {$ref: '#/components/schemas/AuditResult'}
        end:
          type: object
          description: How the row's session ended, and only when asked for.
          additionalProperties: false
          required: [at, close_reason]
          properties:
            at: {$ref: '#/components/schemas/Time'}
            close_reason: {$ref: '#/components/schemas/CloseReason'}
            close_detail: {$ref: '#/components/schemas/CloseDetail'}
            exit_code: {type: integer}

    AuditResult: {type: string, enum: [allowed, failed, denied, step_up]}

    HostPage:
      type: object
      additionalProperties: false
      required: [items]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/Host'}}
        next_cursor: {type: string}

    SessionPage:
      type: object
      additionalProperties: false
      required: [items]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/Session'}}
        next_cursor: {type: string}

    Access:
      type: object
      additionalProperties: false
      required: [host_id, user_id, obstacles]
      properties:
        host_id: {$ref: '#/components/schemas/ID'}
        user_id: {$ref: '#/components/schemas/ID'}
        obstacles:
          type: array
          items: {$ref: '#/components/schemas/Code'}
          description: |
            Each refusal that an open with a step-up would meet, in the order of the rules: its reason, or else its code.
            A disabled person's first is user_disabled. Only the caller's own items can have host_locked.
    AccessPage:
      type: object
      additionalProperties: false
      required: [items]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/Access'}}
        next_cursor: {type: string}
    FreeAccounts:
      type: object
      additionalProperties: false
      required: [os_users]
      properties:
        os_users: {type: array, items: {$ref: '#/components/schemas/OSUser'}}
    GrantPage:
      type: object
      additionalProperties: false
      required: [items]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/Grant'}}
        next_cursor: {type: string}

    UserPage:
      type: object
      additionalProperties: false
      required: [items]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/User'}}
        next_cursor: {type: string}

    GroupPage:
      type: object
      additionalProperties: false
      required: [items]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/Group'}}
        next_cursor: {type: string}

    InvitationPage:
      type: object
      additionalProperties: false
      required: [items]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/Invitation'}}
        next_cursor: {type: string}

    DevicePage:
      type: object
      additionalProperties: false
      required: [items]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/Device'}}
        next_cursor: {type: string}

    LoginPage:
      type: object
      additionalProperties: false
      required: [items]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/Login'}}
        next_cursor: {type: string}

    PasskeyPage:
      type: object
      additionalProperties: false
      required: [items]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/Passkey'}}
        next_cursor: {type: string}

    APITokenPage:
      type: object
      additionalProperties: false
      required: [items]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/APIToken'}}
        next_cursor: {type: string}

    AuditEntryPage:
      type: object
      additionalProperties: false
      required: [items]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/AuditEntry'}}
        next_cursor: {type: string}
