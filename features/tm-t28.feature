@TM-T28
Feature: Each person has a session user of their own, or no session

  @databases @AUZ-9
  Scenario: (a) An owner and the assignee without an assignment
    Given a host declared none, with the session users alice and bob
    And alice is not assigned a session user
    And bob is not assigned a session user
    And the host is running
    Then alice's opening of shell fails with 403 no_session_user
    And bob's opening of shell fails with 403 no_session_user
    When an owner assigns the session user alice to alice
    And an owner assigns the session user bob to bob
    Then alice can open a shell
    And bob can open a shell

  @databases
  Scenario: (b) A name serves one assignment, and a person has one name
    Given a host declared none, with the session users alice and bob
    And bob is not assigned a session user
    And the host is running
    Then assigning the session user alice to bob is refused with 409 session_user_taken
    And assigning the session user bob to alice is refused with 409 session_user_taken
    When an owner ends alice's assignment
    Then assigning the session user alice to bob is refused with 409 session_user_taken
    And assigning the session user alice to alice is refused with 409 session_user_taken
    When an owner assigns the session user bob to bob
    Then bob can open a shell

  @ADM-8 @ADM-9 @ADM-21
  Scenario: (c) A token with an unknown session user, or with another person's
    Given an organization's host that is logged in to a server that signs any token
    Then a token for alice with the osu root is refused with 4104 session_user_unknown
    And a token for alice with the osu alice starts a PTY
    And a token for bob with the osu alice is refused with 4104 session_user_mismatch
    And a token for bob with the osu bob starts a PTY

  @HST-14 @HST-23
  Scenario: (d) A login that HD6 cannot see stays in its own account
    Given a host declared organization, with the session users alice and bob
    And the host has no claude_bin
    And the host is running
    And alice has a session
    When alice types `claude auth login --keyring; claude auth status`
    Then that succeeds with "claude.ai"
    And the report has the warning hd6_llm_login auth_status_unchecked, naming nobody
    And the report offers only the profile shell
    And bob's opening of claude fails with 403 profile_unknown
    When bob has a session
    And bob types `claude auth status`
    Then that fails with "none"
    When bob types `cat /home/alice/.keyring`
    Then that fails with "Permission denied"

  @databases @AUZ-9
  Scenario: (e) Only a name that the host reports counts
    Given a host declared none, with the session users alice and bob
    And the host is running
    And alice can open a shell
    Then assigning the session user carol to carol is refused with 400 session_user_not_on_host
    When root runs `bothy-host session-user remove alice`
    Then the report lists the session user bob
    And alice's opening of shell fails with 403 no_session_user
    And bob can open a shell
