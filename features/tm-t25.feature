@TM-T25 @HST-13
Feature: A personal login stays in its holder's account
  Whatever the service sends to the server it has first read, so a trace of its system calls covers those messages too.

  Scenario: The agent sees the token, and nothing else does
    Given a host declared personal, with the session users alice and bob
    And strace is installed
    And bob runs `/opt/agent/claude auth login` outside any session
    And the host is running
    And every system call of the service is traced
    When doctor passes
    And bob opens claude
    Then the log of starts has "bob used {"token": "CANARY-LOGIN-TOKEN"}"
    And the agent shows directory=/srv/b/work
    And the agent shows no ANTHROPIC_API_KEY
    And the trace holds the local channel, but no "CANARY-LOGIN" and no call on a file in a home
    And the server knows nothing of "CANARY-LOGIN"
    When root runs `echo "in: $(grep -rl CANARY-LOGIN /var/lib/bothy-host /run/bothy-host /home)."`
    Then that succeeds with "in: /home/bob/.claude/.credentials.json."
